import { writeFileSync } from 'node:fs'
import { type Arm, defineExperiment, defineTask, stdio } from 'vitest-trials'

// With no built-in tools, the agent cannot get round the server. "." is the work folder, where servers start.
const version = (name: string): Arm => ({
  builtIns: [],
  server: stdio({ command: 'node', args: [`../../node_modules/${name}/dist/index.js`, '.'] }),
})

const copyNote = defineTask({
  id: 'copy_note',
  tier: 1,
  setup: ({ random, workDir }) => {
    const code = random.hex(12)
    writeFileSync(`${workDir}/note.txt`, code)
    return { hidden: { code } }
  },
  prompt: () => 'Copy the code in note.txt into a new file, answer.txt.',
  script: async ({ agent }) => {
    const reader = agent.tools().some(({ name }) => name === 'read_text_file') ? 'read_text_file' : 'read_file'
    const note = await agent.call(reader, { path: 'note.txt' })
    await agent.call('write_file', { path: 'answer.txt', content: note.text })
  },
  successCheck: ({ hidden, files }) => ({ 'the code is copied': files.text('answer.txt')?.includes(hidden.code) }),
})

export default defineExperiment({
  name: 'example',
  arms: { old: version('filesystem-old'), new: version('@modelcontextprotocol/server-filesystem') },
  tools: 'own',
  tasks: [copyNote],
  expect: { noWorse: [{ arm: 'new', than: 'old' }] },
})
