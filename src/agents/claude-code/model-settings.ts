import { type Environment, pickVariables } from '../../system/process/environment.ts'

/** ANTHROPIC_MODEL and ANTHROPIC_DEFAULT_MODEL are not among these: the run's `--model` outranks them in the CLI too. */
const MODEL_SETTINGS = [
  // What a name stands for, and what that model can do.
  /^ANTHROPIC_(DEFAULT_[A-Z]+_MODEL|SMALL_FAST_MODEL|CUSTOM_MODEL_OPTION)(_\w+)?$/,
  /^CLAUDE_CODE_(MODEL_CAPABILITIES|DISABLE_(LEGACY_MODEL_REMAP|MODEL_ACCESS_FALLBACK)|NO_MODEL_FALLBACK)$/,
  /^FALLBACK_FOR_ALL_PRIMARY_MODELS$/,
  // Effort and thinking.
  /^CLAUDE_CODE_(EFFORT_LEVEL|ALWAYS_ENABLE_EFFORT|DISABLE_(ADAPTIVE_)?THINKING|DISABLE_FAST_MODE)$/,
  /^(MAX_THINKING_TOKENS|DISABLE_INTERLEAVED_THINKING)$/,
  // Caching.
  /^((DISABLE|ENABLE|FORCE)_PROMPT_CACHING(_\w+)?|CLAUDE_CODE_(MESSAGES_)?PROMPT_CACHE_TTL)$/,
  // The size of a reply and of the context.
  /^CLAUDE_CODE_(MAX_(OUTPUT|CONTEXT)_TOKENS|AUTO_COMPACT_WINDOW|DISABLE_(1M_CONTEXT|UNKNOWN_MODEL_WINDOW_ENFORCEMENT))$/,
  /^(DISABLE_(AUTO_)?COMPACT|CLAUDE_AUTOCOMPACT_PCT_OVERRIDE)$/,
  // The rest of the request.
  /^(ANTHROPIC_BETAS|ANTHROPIC_BEDROCK_SERVICE_TIER)$/,
  /^CLAUDE_CODE_(DISABLE_(EXPERIMENTAL_BETAS|REFUSAL_RETRY)|EXTRA_BODY|ENABLE_FINE_GRAINED_TOOL_STREAMING)$/,
]

/** The user's variables that change which model is asked, or how. They change a live run's results. */
export function modelSettings(env: Environment): Record<string, string> {
  const names = Object.keys(env).filter((name) => MODEL_SETTINGS.some((pattern) => pattern.test(name)))
  return pickVariables(env, names.sort())
}
