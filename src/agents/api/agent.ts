import { z } from 'zod'
import type { Agent } from '../../core/agent.ts'
import { BUILT_INS } from '../../core/agent.ts'
import { apiAgentShape, objectOf } from '../../core/fields.ts'
import { UsageError } from '../../system/errors.ts'
import { library } from '../../system/libraries.ts'
import { objectIn } from '../../system/text/json.ts'
import type { BundledAgent } from '../bundled.ts'
import { accountFor, VENDORS } from '../dialects/accounts.ts'
import { checkPeers, loadPeer } from '../peers.ts'
import type { ApiAgentOptions } from './options.ts'
import { locateModel, PROVIDERS } from './providers.ts'
import type { SdkModel } from './sdk.ts'
import { SDK } from './sdk.ts'
import { SKILL, toolName } from './tool.ts'

const optionsSchema = objectOf<ApiAgentOptions>({
  model: z
    .custom<SdkModel>(
      (model) => typeof objectIn(model).doGenerate === 'function',
      "Expected a model of the AI SDK, such as anthropic('claude-sonnet-4-6'). To choose a model by name, set the arm's model instead",
    )
    .optional(),
  provider: z.string().optional(),
  secrets: z.array(z.string()).optional(),
  ...apiAgentShape,
})

/** The `api` agent, with a model object or limits of your own. Give it to an arm as its `agent`. */
export function apiAgent(options: ApiAgentOptions = {}): Agent {
  const { error } = optionsSchema.safeParse(options)
  if (error) throw new UsageError(`apiAgent was given wrong options:\n${z.prettifyError(error)}`)
  const { model, provider, secrets = [], maxSteps, maxOutputTokens, temperature, seed } = options
  return {
    name: 'api',
    model: model?.modelId,
    settings: { servedBy: model?.provider, provider, maxSteps, maxOutputTokens, temperature, seed },
    secrets: [...Object.values(VENDORS).flatMap(({ keys }) => keys), ...secrets],
    supports: { systemPrompt: true, budget: true, sse: true, skills: true, followUps: true, builtIns: [...BUILT_INS] },
    capabilities: { elicitation: { form: {} } },
    scripted: {
      api: 'anthropic-messages',
      write: (path, content) => ({ name: 'Write', input: { file_path: path, content } }),
      skill: ({ name }) => ({ name: SKILL, input: { skill: name } }),
    },
    toolName,
    ownTools: ({ builtIns, followsUp, skills }) => [
      ...builtIns,
      ...(followsUp ? ['ListMcpResourcesTool', 'ReadMcpResourceTool'] : []),
      ...(skills.length > 0 ? [SKILL] : []),
    ],
    payer: ({ env, model: name }) =>
      model
        ? `the account behind the ${model.provider} model that apiAgent was given`
        : accountFor(VENDORS[locateModel(name, env).provider], env).payer,
    check: async ({ env, root, models = [] }) => {
      const live = model ? [] : models.map((name) => PROVIDERS[locateModel(name, env).provider])
      // The gates play a script before a live run too.
      const peers = [...new Set([SDK, PROVIDERS.anthropic, ...live])]
      const [version] = checkPeers('api', peers, root)
      // Loading them here keeps that out of the first trial's time.
      for (const peer of peers) loadPeer(peer, root)
      library('undici')
      await import('./loop.ts')
      return { version }
    },
    async *run(context) {
      yield* (await import('./loop.ts')).runLoop(context, options)
    },
  }
}

export const api: BundledAgent = { ...apiAgent(), canaries: [], peers: [SDK, PROVIDERS.anthropic] }

export { locateModel } from './providers.ts'
export type { ApiAgentOptions }
