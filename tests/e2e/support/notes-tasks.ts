import { plainFolder, REPO_MODULES } from './plain-folder.ts'

export const REAL_NOTES = '[{"id":1,"text":"mine"}]'

export const MEMORY = `${REPO_MODULES}/@modelcontextprotocol/server-memory/dist/index.js`
export const FILESYSTEM = `${REPO_MODULES}/@modelcontextprotocol/server-filesystem/dist/index.js`

export const depot = (faults = '', more = {}) => ({ command: 'node', args: ['server.mjs', faults], ...more })

export const ADD_AND_LIST = {
  id: 'add',
  prompt: 'Note down milk, and list the notes.',
  calls: [
    { tool: 'add_note', input: { text: 'milk' } },
    { tool: 'list_notes', returns: 'milk' },
  ],
}

/** A folder with the user's own notes.json, an MCP config of `servers`, and this experiment on the quickest agent. */
export function notesFolder(experiment, servers = {}, files = {}) {
  const folder = plainFolder({
    'notes.json': REAL_NOTES,
    '.mcp.json': JSON.stringify({ mcpServers: servers }),
    'trials.yaml': JSON.stringify({ tasks: [ADD_AND_LIST], ...experiment }),
    ...files,
  })
  const passes = (run = 'a') =>
    folder.records(`runs/${run}`).map(({ arm, success }) => `${arm} ${success.pass ? 'passed' : 'failed'}`)
  return { ...folder, passes, run: (args = [], env = {}) => folder.run(args, { TRIALS_AGENT: 'api', ...env }) }
}
