import { defineTask } from 'vitest-trials'
import { extract } from '../moves.ts'
import { requireNoOutage } from '../outage.ts'
import { createRepository } from '../provisioner/sandbox.ts'
import { makeMarker, makeReadme } from '../words.ts'

const id = 'tier1_pr_diff_answer'

const declare = (name: string): string => `export function ${name}(rows) {\n  return rows.filter(Boolean)\n}\n`

export const prDiffAnswer = defineTask({
  id,
  tier: 1,

  setup: async (context) => {
    const { random } = context
    const [file, otherFile] = [`src/rows-${random.hex(4)}.js`, `src/rows-${random.hex(4)}-old.js`]
    const [added, existing, unrelated] = [`tidy_${random.hex(8)}`, `tidy_${random.hex(8)}`, `tidy_${random.hex(8)}`]
    const repository = await createRepository(context, id, {
      files: {
        'README.md': makeReadme(makeMarker(random)),
        [file]: declare(existing),
        [otherFile]: declare(unrelated),
      },
    })
    await repository.addBranch('tidy-rows', 'Tidy the rows', {
      [file]: `${declare(existing)}\n${declare(added)}`,
      [otherFile]: `// Kept for older surveys.\n${declare(unrelated)}`,
    })
    const pullNumber = await repository.addPull('tidy-rows', 'Tidy the rows', 'Adds one function, and a comment.')
    return { given: { ...repository.address, pullNumber }, hidden: { added, file } }
  },

  prompt: ({ given }) =>
    `Pull request #${given.pullNumber} in the GitHub repository ${given.owner}/${given.repo} adds one function. Save its ` +
    'name, and the path of its file in the repository, in answer.json as {"function": "…", "file": "…"}.',

  script: async ({ given, agent }) => {
    const diff = await agent.call('pull_request_read', { ...given, method: 'get_diff' })
    const addition = /^\+export function (\w+)/m
    const patch = diff.text.split(/^diff --git /m).find((part) => addition.test(part)) ?? ''
    await agent.write('answer.json', { function: extract(patch, addition), file: extract(patch, /^\+\+\+ b\/(.+)/m) })
  },

  observe: requireNoOutage,

  successCheck: ({ hidden, files }) => ({
    function: { expected: hidden.added, found: files.json('answer.json')?.function },
    file: { expected: hidden.file, found: files.json('answer.json')?.file },
  }),
})
