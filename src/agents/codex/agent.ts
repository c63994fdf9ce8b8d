import { objectIn, parseJson } from '../../system/text/json.ts'
import { APPLY_PATCH } from '../built-ins.ts'
import type { BundledAgent } from '../bundled.ts'
import { VENDORS } from '../dialects/accounts.ts'
import { openaiResponses } from '../dialects/openai.ts'
import type { RelayedCli } from '../relayed-cli.ts'
import { relayed } from '../relayed-cli.ts'
import { canWrite, prepare } from './config.ts'
import { CodexReader } from './reader.ts'
import { SCRIPTING } from './scripting.ts'
import { FIXED_TOOLS, toolName } from './tool-names.ts'

const cli: RelayedCli = {
  peer: {
    name: '@openai/codex',
    since: '0.177.3',
    spec: '@openai/codex@latest',
    bin: 'codex',
    variable: 'TRIALS_CODEX',
  },
  dialect: openaiResponses,
  vendor: { ...VENDORS.openai, keys: [...VENDORS.openai.keys, 'CODEX_API_KEY'] },
  prepare,
  isAside: ({ headers }) => {
    const { request_kind = 'turn' } = objectIn(parseJson(String(headers['x-codex-turn-metadata'])))
    return request_kind !== 'turn'
  },
  createReader: (context) => new CodexReader(context),
}

export const codex: BundledAgent = {
  name: 'codex',
  ...relayed(cli),
  canaries: ['CODEX_CANARY', 'OPENAI_CANARY'],
  supports: {
    systemPrompt: true,
    budget: true,
    toolChanges: false,
    skills: 'by shell',
    followUps: true,
    builtIns: ['Write', 'Edit'],
  },
  capabilities: { elicitation: { form: {}, url: {} } },
  scripted: SCRIPTING,
  toolName,
  ownTools: (arm) => [...FIXED_TOOLS, ...(canWrite(arm) ? [APPLY_PATCH] : [])],
}
