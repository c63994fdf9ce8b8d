import { objectIn, parseJson } from '../../system/text/json.ts'
import type { BundledAgent } from '../bundled.ts'
import { accountFor, VENDORS } from '../dialects/accounts.ts'
import { openaiResponses } from '../dialects/openai.ts'
import { checkCli } from '../peers.ts'
import type { RelayedCli } from '../relayed-cli.ts'
import { runRelayed } from '../relayed-cli.ts'
import { CODEX, canWrite, prepare } from './config.ts'
import { CodexReader } from './reader.ts'
import { SCRIPTING } from './scripting.ts'
import { APPLY_PATCH, FIXED_TOOLS, toolName } from './tool-names.ts'

const cli: RelayedCli = {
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
  secrets: cli.vendor.keys,
  canaries: ['CODEX_CANARY', 'OPENAI_CANARY'],
  peers: [CODEX],
  supports: { systemPrompt: true, budget: true, builtIns: ['Write', 'Edit'] },
  capabilities: { elicitation: { form: {}, url: {} } },
  scripted: SCRIPTING,
  toolName,
  ownTools: (arm) => [...FIXED_TOOLS, ...(canWrite(arm) ? [APPLY_PATCH] : [])],
  payer: ({ env }) => accountFor(cli.vendor, env).payer,
  check: (place) => ({ version: checkCli(CODEX, place) }),
  run: (context) => runRelayed(cli, context),
}
