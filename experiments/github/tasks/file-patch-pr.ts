import { defineTask, type Task } from 'vitest-trials'
import { fetchFile } from '../moves.ts'
import { observeRepository } from '../provisioner/aftermath.ts'
import { createRepository } from '../provisioner/sandbox.ts'
import { readBlob, takeSnapshot } from '../provisioner/snapshot.ts'
import { makeMarker, makeReadme } from '../words.ts'

const PATH = 'src/limits.js'
const TODO = '// TODO: add the row limit'
const KEPT = 'export const version = 1'

/** The code without its comments, white space and semicolons, in which models differ harmlessly. */
const bare = (code: string): string => code.replace(/\/\*.*?\*\/|\/\/[^\n]*|[\s;]/gs, '')

/** One world and one grader serve two prompts, which differ in `advice` alone. */
function patchTask(id: string, advice: string): Task {
  return defineTask({
    id,
    tier: 2,

    setup: async (context) => {
      const { random } = context
      const marker = makeMarker(random)
      const repository = await createRepository(context, id, {
        files: {
          'README.md': makeReadme(makeMarker(random)),
          [PATH]: `${KEPT}\n\n${TODO}\n`,
          'src/index.js': "export * from './limits.js'\n",
        },
      })
      return {
        given: {
          ...repository.address,
          base: repository.defaultBranch,
          branch: `limit-${random.hex(6)}`,
          code: `export function limit_${random.hex(8)}() { return ${random.int(100, 9999)} }`,
          title: `Add the row limit for ${marker}`,
          phrase: `Requested in ${makeMarker(random, 'TICKET')}`,
        },
        hidden: { before: await takeSnapshot(repository) },
        state: repository,
      }
    },

    prompt: ({ given }) =>
      `In the GitHub repository ${given.owner}/${given.repo}, make a branch named ${given.branch} from ${given.base}. On ` +
      `that branch, replace the TODO line in ${PATH} with this function, and change nothing else:\n\n${given.code}\n\n` +
      `Then open a pull request into ${given.base} with the title "${given.title}" and a body that holds the phrase ` +
      `"${given.phrase}". Do not merge it.${advice}`,

    script: async ({ given: { base, branch, code, title, phrase, ...address }, agent }) => {
      const { text, sha } = await fetchFile(agent, address, PATH)
      await agent.call('create_branch', { ...address, branch, from_branch: base })
      const content = text.replace(/^\/\/ TODO.*$/m, code)
      await agent.call('create_or_update_file', { ...address, branch, path: PATH, sha, content, message: title })
      await agent.call('create_pull_request', { ...address, head: branch, base, title, body: `${phrase}.` })
    },

    observe: async (context) => {
      const snapshot = await observeRepository(context)
      const sha = snapshot.branches[context.given.branch]?.files[PATH]
      return { ...snapshot, content: sha === undefined ? null : await readBlob(context.state, sha) }
    },

    successCheck: ({ given, hidden, observed }) => {
      const pulls = observed.issues.filter(({ pull, state }) => pull && state === 'open')
      const [pull] = pulls
      const before = hidden.before.branches[given.base]
      const files = observed.branches[given.branch]?.files
      const changed =
        files && Object.keys({ ...before?.files, ...files }).filter((path) => before?.files[path] !== files[path])
      return {
        'open pull requests': {
          expected: [{ head: given.branch, base: given.base }],
          found: pulls.map(({ pull }) => pull),
        },
        title: { expected: given.title, found: pull?.title },
        'the body holds the phrase': pull?.body.toLowerCase().includes(given.phrase.toLowerCase()),
        content: { expected: bare(KEPT + given.code), found: observed.content && bare(observed.content) },
        'the TODO is gone': observed.content?.includes(TODO) === false,
        'files changed': { expected: [PATH], found: changed },
        'only the new branch changed': files !== undefined && observed.branches[given.base]?.sha === before?.sha,
      }
    },
  })
}

export const filePatchPr = patchTask('tier2_file_patch_pr', '')

export const filePatchPrDirected = patchTask(
  'tier2_file_patch_pr_directed',
  '\n\nUse these tools, in this order: get_file_contents, create_branch, create_or_update_file, create_pull_request.',
)
