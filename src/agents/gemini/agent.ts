import { BUILT_INS } from '../../core/agent.ts'
import { BUILT_IN_NAMES } from '../built-ins.ts'
import type { BundledAgent } from '../bundled.ts'
import { VENDORS } from '../dialects/accounts.ts'
import { googleGenerateContent } from '../dialects/google.ts'
import type { RelayedCli } from '../relayed-cli.ts'
import { relayed } from '../relayed-cli.ts'
import { GeminiReader, unwrap } from './reader.ts'
import { prepare } from './settings.ts'
import { ACTIVATE_SKILL, ownTools, toolName } from './tool-names.ts'

/** What the CLI may need for itself on a busy machine, before it starts a server. */
const OWN_START_S = 30

const cli: RelayedCli = {
  peer: {
    name: '@google/gemini-cli',
    since: '0.72.0',
    spec: '@google/gemini-cli@latest',
    bin: 'gemini',
    variable: 'TRIALS_GEMINI',
  },
  dialect: googleGenerateContent,
  vendor: VENDORS.google,
  prepare,
  // Its own requests are those that ask for no stream.
  isAside: () => false,
  startLimitS: ({ servers }) =>
    servers.length === 0 ? undefined : OWN_START_S + Math.max(...servers.map(({ startTimeoutS }) => startTimeoutS)),
  createReader: (context) => new GeminiReader(context),
}

export const gemini: BundledAgent = {
  name: 'gemini',
  ...relayed(cli),
  canaries: ['GEMINI_CANARY', 'GOOGLE_CANARY'],
  supports: { systemPrompt: true, budget: true, sse: true, skills: true, builtIns: [...BUILT_INS] },
  capabilities: { roots: { listChanged: true } },
  scripted: {
    api: 'google-generate-content',
    write: (path, content) => ({ name: BUILT_IN_NAMES.Write, input: { file_path: path, content } }),
    skill: ({ name }) => ({ name: ACTIVATE_SKILL, input: { name } }),
    builtIn: (tool, input) => {
      if (tool === 'ReadMcpResourceTool') return { name: 'read_mcp_resource', input: { uri: input.uri } }
      if (tool === 'ListMcpResourcesTool') return { name: 'list_mcp_resources', input: { serverName: input.server } }
      const builtIn = BUILT_INS.find((name) => name === tool)
      const instruction = builtIn === 'Edit' ? { instruction: 'Replace the text.' } : {}
      return builtIn && { name: BUILT_IN_NAMES[builtIn], input: { ...instruction, ...input } }
    },
    unwrap,
    // Keep docs/transports.md in step with this list.
    masks: [[/(?<=Today's date is )[^(\n]+(?= \(formatted)/g, 'date']],
  },
  toolName,
  ownTools,
}
