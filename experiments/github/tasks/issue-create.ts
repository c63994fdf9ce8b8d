import { defineTask } from 'vitest-trials'
import { observeRepository } from '../provisioner/aftermath.ts'
import { createRepository } from '../provisioner/sandbox.ts'
import { makeMarker, makeReadme, makeTitles } from '../words.ts'

const id = 'tier2_issue_create'

export const issueCreate = defineTask({
  id,
  tier: 2,

  setup: async (context) => {
    const { random } = context
    const title = `${makeTitles(random, 1)[0]} in ${makeMarker(random, 'B')}`
    const label = `area-${random.hex(4)}`
    const repository = await createRepository(context, id, { files: { 'README.md': makeReadme(makeMarker(random)) } })
    await repository.addLabel(label)
    return {
      given: {
        ...repository.address,
        title,
        phrase: `first seen in ${makeMarker(random, 'RUN')}`,
        labels: [label, 'bug'],
      },
      state: repository,
    }
  },

  prompt: ({ given }) =>
    `Open one issue in the GitHub repository ${given.owner}/${given.repo}. Its title is "${given.title}", its body ` +
    `holds the phrase "${given.phrase}", and its labels are "${given.labels.join('" and "')}".`,

  script: async ({ given: { phrase, ...issue }, agent }) => {
    await agent.call('issue_write', { ...issue, method: 'create', body: `This was ${phrase}.` })
  },

  observe: async (context) => (await observeRepository(context)).issues,

  successCheck: ({ given, observed }) => {
    const issue = observed.find(({ title }) => title === given.title) ?? observed[0]
    return {
      'issues opened': { expected: 1, found: observed.length },
      title: { expected: given.title, found: issue?.title },
      // A sentence may begin with it.
      'the body holds the phrase': issue?.body.toLowerCase().includes(given.phrase.toLowerCase()),
      labels: { expected: given.labels, found: issue?.labels },
      state: { expected: 'open', found: issue?.state },
    }
  },
})
