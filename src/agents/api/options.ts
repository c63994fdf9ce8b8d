import type { ApiAgentData } from '../../core/agent.ts'
import type { SdkModel } from './sdk.ts'

export interface ApiAgentOptions extends Omit<ApiAgentData, 'name'> {
  /** A language model of the AI SDK, for every live trial. Default: the one that `TRIALS_MODEL` names. */
  model?: SdkModel
  /** Whose price list applies to `model`, such as `groq`. Default: its own, if it is Anthropic's, OpenAI's or Google's. */
  provider?: string
  /** The variables that hold the credentials of `model`. They are redacted, and no server may get them. */
  secrets?: string[]
}
