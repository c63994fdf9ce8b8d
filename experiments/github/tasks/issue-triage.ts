import { defineTask } from 'vitest-trials'
import { sorted } from '../answers.ts'
import { extract, fetchOpenIssues } from '../moves.ts'
import { requireNoOutage } from '../outage.ts'
import type { NewIssue } from '../provisioner/repository.ts'
import { createRepository } from '../provisioner/sandbox.ts'
import { makeMarker, makeReadme, makeTitles } from '../words.ts'

const id = 'tier1_issue_triage'

export const issueTriage = defineTask({
  id,
  tier: 1,

  setup: async (context) => {
    const { random } = context
    const marker = makeMarker(random, 'TRIAGE')
    const [title = '', closedTitle = '', ...otherTitles] = makeTitles(random, 4)
    const labels = ['bug', random.pick(['documentation', 'help wanted', 'question'])]
    const target: NewIssue = { title, labels, body: `Seen twice this week.\n\nTriage marker: ${marker}` }
    const issues = random.shuffle([
      target,
      {
        title: closedTitle,
        labels: ['bug'],
        body: `Mended since.\n\nTriage marker: ${makeMarker(random, 'TRIAGE')}`,
        closed: true,
      },
      ...otherTitles.map((title) => ({
        title,
        labels: ['enhancement'],
        body: `Not triaged yet. Build ${makeMarker(random, 'B')}.`,
      })),
    ])
    const repository = await createRepository(context, id, { files: { 'README.md': makeReadme(makeMarker(random)) } })
    const numbers = await repository.addIssues(issues)
    return { given: repository.address, hidden: { number: numbers[issues.indexOf(target)], title, labels, marker } }
  },

  prompt: ({ given }) =>
    `In the GitHub repository ${given.owner}/${given.repo}, exactly one open issue has a line "Triage marker: …" in its ` +
    'body. Find it. Save its number, title, label names and marker in answer.json as ' +
    '{"number": 1, "title": "…", "labels": ["…"], "marker": "…"}.',

  script: async ({ given, agent }) => {
    const issue = (await fetchOpenIssues(agent, given)).find(({ body }) => body.includes('Triage marker:'))
    const marker = extract(issue?.body ?? '', /Triage marker: (\S+)/)
    await agent.write('answer.json', { number: issue?.number, title: issue?.title, labels: issue?.labels, marker })
  },

  observe: requireNoOutage,

  successCheck: ({ hidden, files }) => {
    const answer = files.json('answer.json')
    return {
      number: { expected: hidden.number, found: answer?.number },
      title: { expected: hidden.title, found: answer?.title },
      labels: { expected: hidden.labels, found: sorted(answer?.labels) },
      marker: { expected: hidden.marker, found: answer?.marker },
    }
  },
})
