import type { Cause } from '../../core/record.ts'

// What the vendors' errors mean. An API gives most of them one status and one type, so its words must tell them apart.

/** What follows from one kind of error. */
interface Handling {
  cause: Extract<Cause, 'agent' | 'provider'>
  /** Whether the request is sent again. */
  retry?: true
  /** Why the run stops, with the fix. `settings` names the variables that lead to the API. */
  stop?(details: { settings: string; tool: string | undefined }): string
}

export const HANDLING = {
  overflow: { cause: 'agent' },
  media: { cause: 'agent' },
  refusal: { cause: 'agent' },
  malformed: { cause: 'agent' },
  passing: { cause: 'provider', retry: true },
  unknown: { cause: 'provider' },
  key: { cause: 'provider', stop: ({ settings }) => `The model refused the credentials. Check ${settings}.` },
  model: { cause: 'provider', stop: ({ settings }) => `The model was not found. Check TRIALS_MODEL, ${settings}.` },
  quota: { cause: 'provider', stop: () => "The model's quota is spent. Add credit, or wait until it resets." },
  toolless: { cause: 'provider', stop: () => 'The model cannot call tools. Choose another.' },
  definition: {
    cause: 'provider',
    stop: ({ tool }) =>
      `The model's API refuses the definition of ${tool ? `the tool ${tool}` : 'a tool'}, and so every request. Fix it, or leave it out with excludeTools.`,
  },
} satisfies Record<string, Handling>

export type ErrorKind = keyof typeof HANDLING

/** An error is of this kind if it says these words, or has one of these statuses. */
type Row = [kind: ErrorKind, sign: RegExp | number[], source: string]

const CLAUDE_CODE = 'What Claude Code 2.1.358 prints for it'
const CODEX = 'The error codes of Codex 0.177.3'
const GEMINI_CLI = 'How Gemini CLI 0.72.0 sorts quota errors'
const REPORTED = 'Reported by users, and not seen in a reference'

const ANTHROPIC: Row[] = [
  ['overflow', /prompt is too long|prompt_too_long|request_too_large/i, CLAUDE_CODE],
  ['media', /media_removed|image_error|\.(image|document)\.source|could not process (image|pdf)/i, CLAUDE_CODE],
  ['refusal', /Output blocked by content filtering policy/i, CLAUDE_CODE],
  ['definition', /\btools\.\d+\.(custom\.)?(input_schema|name)/, 'BeehiveInnovations/pal-mcp-server#241'],
  ['definition', /Tool names must be unique/i, REPORTED],
  ['quota', /enforced_spend_limit_reached|reached your (specified )?(workspace )?API usage limits/i, REPORTED],
  ['quota', /credit balance|usage limit reached|spend limit|hit your .*limit/i, CLAUDE_CODE],
  ['key', /not logged in/i, CLAUDE_CODE],
]

const OPENAI: Row[] = [
  ['overflow', /context[_ ](length|window)/i, CODEX],
  ['overflow', /string_above_max_length.*\binput\[|\binput\[.*string_above_max_length/s, REPORTED],
  ['media', /invalid_image|image_parse_error|image_too_large|unsupported image|not represent a valid image/i, REPORTED],
  ['refusal', /\b(cyber_policy|bio_policy|misalignment_policy_violation|invalid_prompt)\b/, CODEX],
  ['refusal', /content_(policy_violation|filter)/i, REPORTED],
  ['definition', /Invalid schema for function|invalid_function_parameters/i, 'vercel/ai#7005'],
  ['definition', /Invalid 'tools(\[\d+\]|')/, REPORTED],
  ['quota', /(api_key|project|organization)_spend_limit_exceeded|usage_limit_(exceeded|reached)/, CODEX],
  ['quota', /insufficient_quota|credit_balance_exhausted|billing_hard_limit_reached/, REPORTED],
  ['model', /\bmodel_not_found\b/, CODEX],
  ['passing', /\b(rate_limit_exceeded|server_overloaded|policy_capacity_unavailable)\b/, CODEX],
]

const GOOGLE: Row[] = [
  ['overflow', /input token count|request payload size exceeds/i, REPORTED],
  ['media', /Unsupported MIME type|Unable to process input image|image is not valid/i, 'google-gemini/gemini-cli#3054'],
  ['definition', /function_?declarations\[\d+\]|Duplicate function declaration/i, REPORTED],
  ['definition', /reference to undefined schema|maximum (allowed )?(schema )?(nesting )?depth/i, REPORTED],
  ['quota', /PerDay|"quotaId":\s*"[^"]*Daily|\bQUOTA_EXHAUSTED\b/, GEMINI_CLI],
  ['key', /API_KEY_INVALID|API key not valid/, REPORTED],
]

/** llama.cpp, Ollama and Groq parse the model's tool calls themselves, and answer with an error when they cannot. */
const COMPATIBLE: Row[] = [
  ['overflow', /context[_ ]size/i, REPORTED],
  ['malformed', /tool_use_failed|pars(e|ing) tool call|failed to parse input at pos/i, REPORTED],
  ['malformed', /output that does not match the expected/i, REPORTED],
  ['toolless', /does not support tools/, REPORTED],
]

const HTTP: Row[] = [
  ['overflow', [413], 'RFC 9110'],
  ['key', [401, 403], 'RFC 9110'],
  ['quota', [402], 'RFC 9110'],
  ['model', [404], 'RFC 9110'],
  ['passing', [408, 409, 429], 'RFC 9110 and RFC 6585'],
]

/** A gateway passes on one vendor's errors through another's API, so every table is read. Words outrank a status. */
const ROWS = [...ANTHROPIC, ...OPENAI, ...GOOGLE, ...COMPATIBLE, ...HTTP]

/** `status` is null for a connection that failed, and for an error within a stream. */
export function kindOf(status: number | null, text: string): ErrorKind {
  // A limit on the rate is worded in input tokens too.
  const rows = status === 429 ? ROWS.filter(([kind]) => kind !== 'overflow') : ROWS
  const row = rows.find(([, sign]) => (Array.isArray(sign) ? sign.includes(status ?? 0) : sign.test(text)))
  return row?.[0] ?? ((status ?? 500) >= 500 ? 'passing' : 'unknown')
}
