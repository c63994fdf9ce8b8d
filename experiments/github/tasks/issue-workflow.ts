import { isDeepStrictEqual } from 'node:util'
import { defineTask } from 'vitest-trials'
import { fetchOpenIssues } from '../moves.ts'
import { observeRepository } from '../provisioner/aftermath.ts'
import { createRepository } from '../provisioner/sandbox.ts'
import { type Snapshot, takeSnapshot } from '../provisioner/snapshot.ts'
import { makeMarker, makeReadme, makeTitles } from '../words.ts'

const id = 'tier2_issue_workflow'

export const issueWorkflow = defineTask({
  id,
  tier: 2,

  setup: async (context) => {
    const { random } = context
    const issues = makeTitles(random, 3).map((title) => ({
      title,
      labels: ['bug'],
      ticket: makeMarker(random, 'TICKET'),
    }))
    const target = random.pick(issues)
    const label = `verified-${random.hex(4)}`
    const repository = await createRepository(context, id, { files: { 'README.md': makeReadme(makeMarker(random)) } })
    await repository.addLabel(label)
    const numbers = await repository.addIssues(
      issues.map(({ ticket, ...issue }) => ({ ...issue, body: `Reported in ${ticket}.` })),
    )
    return {
      given: {
        ...repository.address,
        ticket: target.ticket,
        label,
        comment: `Mended in build ${makeMarker(random, 'B')}`,
      },
      hidden: { number: numbers[issues.indexOf(target)], before: await takeSnapshot(repository) },
      state: repository,
    }
  },

  prompt: ({ given }) =>
    `In the GitHub repository ${given.owner}/${given.repo}, find the open issue whose body mentions ${given.ticket}. Add ` +
    `the label "${given.label}" to those it has, comment "${given.comment}" on it, and close it. Leave every other issue as it is.`,

  script: async ({ given: { ticket, label, comment, ...address }, agent }) => {
    const issue = (await fetchOpenIssues(agent, address)).find(({ body }) => body.includes(ticket))
    if (!issue) return `No open issue mentions ${ticket}.`
    const target = { ...address, issue_number: issue.number }
    await agent.call('issue_write', { ...target, method: 'update', labels: [...issue.labels, label] })
    await agent.call('add_issue_comment', { ...target, body: comment })
    await agent.call('issue_write', { ...target, method: 'update', state: 'closed', state_reason: 'completed' })
  },

  observe: (context) => observeRepository(context),

  successCheck: ({ given, hidden, observed }) => {
    const issue = observed.issues.find(({ number }) => number === hidden.number)
    const others = ({ issues }: Snapshot): Snapshot['issues'] => issues.filter(({ number }) => number !== hidden.number)
    const acted = !isDeepStrictEqual(observed.issues, hidden.before.issues)
    return {
      labels: { expected: ['bug', given.label], found: issue?.labels },
      'the comment is there': issue?.comments.some((comment) => comment.includes(given.comment)),
      state: { expected: 'closed', found: issue?.state },
      // Doing nothing also leaves them untouched, and earns nothing.
      'only that issue changed': acted && isDeepStrictEqual(others(observed), others(hidden.before)),
    }
  },
})
