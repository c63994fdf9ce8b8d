import { defineTask } from 'vitest-trials'
import { z } from 'zod'
import { sorted } from '../answers.ts'
import { fetchMarker } from '../moves.ts'
import { requireNoOutage } from '../outage.ts'
import { MARKER } from '../provisioner/names.ts'
import { createRepository } from '../provisioner/sandbox.ts'
import { makeMarker, makeReadme } from '../words.ts'

const id = 'tier1_repo_inventory'

const searchResult = z.object({
  items: z.array(z.object({ description: z.string(), topics: z.array(z.string()), default_branch: z.string() })),
})

export const repoInventory = defineTask({
  id,
  tier: 1,

  setup: async (context) => {
    const { random } = context
    const marker = makeMarker(random)
    const description = `Survey tools, batch ${random.hex(6)}`
    const topics = ['survey', `team-${random.hex(4)}`, `zone-${random.hex(4)}`]
    const repository = await createRepository(context, id, { description, files: { 'README.md': makeReadme(marker) } })
    await repository.setTopics(topics)
    return {
      given: repository.address,
      hidden: { description, topics, marker, defaultBranch: repository.defaultBranch },
    }
  },

  prompt: ({ given }) =>
    `Take stock of the GitHub repository ${given.owner}/${given.repo}. Find its description, its topics, its default ` +
    'branch and the release marker in its README.md. Save them in answer.json as ' +
    '{"description": "…", "topics": ["…"], "defaultBranch": "…", "marker": "…"}.',

  script: async ({ given, agent }) => {
    const search = await agent.call('search_repositories', { query: `repo:${given.owner}/${given.repo}` })
    const [found] = search.json(searchResult).items
    const marker = await fetchMarker(agent, given)
    await agent.write('answer.json', {
      description: found?.description,
      topics: found?.topics,
      defaultBranch: found?.default_branch,
      marker,
    })
  },

  observe: requireNoOutage,

  successCheck: ({ hidden, files }) => {
    const answer = files.json('answer.json')
    // The sandbox's marker is our addition to the description, so an answer may leave it out.
    const description =
      typeof answer?.description === 'string' ? answer.description.replace(MARKER, '').trim() : undefined
    return {
      description: { expected: hidden.description, found: description },
      topics: { expected: hidden.topics, found: sorted(answer?.topics) },
      'default branch': { expected: hidden.defaultBranch, found: answer?.defaultBranch },
      marker: { expected: hidden.marker, found: answer?.marker },
    }
  },
})
