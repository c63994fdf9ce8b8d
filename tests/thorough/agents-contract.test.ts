import { liveContract, safetyContract, scriptedContract } from '../e2e/support/contract.ts'

const MODELS = {
  api: {
    'anthropic/claude-sonnet-4-6': 'claude-sonnet-4-6',
    'openai/gpt-5': 'gpt-5',
    'google/gemini-2.5-pro': 'gemini-2.5-pro',
    'compatible/gpt-oss-20b': 'gpt-oss-20b',
  },
  codex: { 'gpt-6.3-astra': 'gpt-5' },
  gemini: { 'gemini-2.5-pro': 'gemini-2.5-pro' },
  'claude-code': { 'claude-sonnet-4-6': 'claude-sonnet-4-6' },
}

for (const [agent, models] of Object.entries(MODELS)) {
  scriptedContract(agent)
  liveContract(agent, models)
  safetyContract(agent)
}
