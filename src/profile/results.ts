import { sum } from 'd3-array'
import { mediaBlock, textBlock } from '../agents/dialects/request.ts'
import { readToolResult, toolResultBlock } from '../agents/messages-api.ts'
import type { Agent } from '../core/agent.ts'
import type { Block } from '../core/model-request.ts'
import type { ToolResult } from '../core/script.ts'
import { findImageBreaches, type Provider } from '../engine/gates/provider-rules.ts'
import { keptLength } from '../engine/gates/shown.ts'
import type { Survey } from '../engine/gates/survey.ts'
import { hashJson } from '../system/text/digest.ts'
import { excerpt, formatCount, formatPercent, plural } from '../system/text/format.ts'
import { type JsonObject, objectIn } from '../system/text/json.ts'
import { flatten } from '../system/text/match.ts'
import { resultOf } from '../tools/mcp/exchanges.ts'
import { partsOf, textOf } from '../tools/mcp/results.ts'
import type { Counter } from './counting.ts'
import { finding } from './finding.ts'
import { adviseOnResult } from './heavy-fields.ts'
import type { CallProfile, Finding } from './profile.ts'
import type { SampleCall } from './samples.ts'

type Answer = Pick<ToolResult, 'isError' | 'text'>

/** Each sample call's result as the server sent it, beside what the model got. */
export async function compareResults(
  { arm, session, servers }: Survey,
  calls: { sample: SampleCall; answer: Answer }[],
  counter: Counter,
  provider: Provider | undefined,
): Promise<{ server: string; call: CallProfile; findings: Finding[] }[]> {
  const exchanges = session.witnessed.exchanges.filter(({ method }) => method === 'tools/call')
  const blocks = session.sent.requests.flatMap(
    ({ messages }) => messages.flatMap(({ content }) => content).findLast(({ type }) => type === 'tool_result') ?? [],
  )
  const profiles = []
  for (const { sample, answer } of calls) {
    const isOurs = ({ params }: (typeof exchanges)[number]): boolean =>
      params.name === sample.tool &&
      Object.entries(sample.input).every(
        ([key, value]) => JSON.stringify(objectIn(params.arguments)[key]) === JSON.stringify(value),
      )
    const exchange = takeFirst(exchanges, isOurs)
    const block = takeFirst(blocks, (one) => readToolResult(toolResultBlock.parse(one)).text.includes(answer.text))
    const content = Array.isArray(block?.content)
      ? (block.content as Block[])
      : [textBlock(String(block?.content ?? answer.text))]
    const shown = withoutReminder(content, arm.agent)
    const result = exchange && resultOf(exchange)
    const isKept = result && !exchange.response?.omitted
    const holder = servers.find(({ introduction }) => introduction?.tools.some(({ name }) => name === sample.tool))
    const call = {
      tool: sample.tool,
      inputHash: hashJson(sample.input),
      isError: answer.isError || result?.isError === true,
      sent: isKept
        ? { bytes: exchange.response?.resultBytes ?? 0, tokens: await counter.blocks(blocksOf(result)) }
        : null,
      tokensBefore:
        isKept && exchange.response?.changedTo
          ? await counter.blocks(blocksOf(objectIn(exchange.response.message.result)))
          : undefined,
      shown: { bytes: Buffer.byteLength(JSON.stringify(shown)), tokens: await counter.blocks(shown) },
      findings: isKept
        ? findLeftOut(result, shown, answer)
        : [
            result
              ? `The result has ${formatCount(exchange.response?.bytes ?? 0)} bytes, too many to compare.`
              : `No result came from the server. The model got: ${excerpt(answer.text, 200) || 'nothing'}`,
          ],
    }
    const breaches = provider ? findImageBreaches(provider, shown) : []
    const findings = [
      ...breaches.map(({ level, message }) => finding('refused', sample.tool, message, { level })),
      ...(isKept ? adviseOnResult(sample.tool, result, answer.text) : []),
    ]
    profiles.push({ server: exchange?.request.server ?? sample.server ?? holder?.name ?? '', call, findings })
  }
  return profiles
}

/** An agent may append a line break and a block of its own to whatever comes last in a request. */
function withoutReminder(content: Block[], { scripted }: Agent): Block[] {
  const [last, before] = [content.at(-1)?.text, content.at(-2)]
  if (!last) return content
  const bare = scripted?.unwrap?.(last) ?? last
  if (bare !== '' || !before) return last.startsWith(bare) ? [...content.slice(0, -1), textBlock(bare)] : content
  return [...content.slice(0, -2), { ...before, text: before.text?.replace(/\n$/, '') }]
}

/** Removes the first item that fits and those before it, since calls are made in order. */
function takeFirst<T>(items: T[], fits: (item: T) => boolean): T | undefined {
  return items.splice(0, items.findIndex(fits) + 1).at(-1)
}

/** All that a result holds, as a model would be shown it. */
function blocksOf(result: JsonObject): Block[] {
  const parts = partsOf(result).map((part) =>
    part.type === 'image'
      ? mediaBlock(String(part.mimeType), String(part.data))
      : textBlock(String(part.text ?? objectIn(part.resource).text ?? part.uri ?? '')),
  )
  const structured = result.structuredContent === undefined ? [] : [textBlock(JSON.stringify(result.structuredContent))]
  return [...parts, ...structured].filter(({ text }) => text !== '')
}

/** Both forms of a result often begin alike, so a shorter start proves nothing. */
const TELLING = 200

function findLeftOut(result: JsonObject, shown: Block[], answer: Answer): string[] {
  const seen = flatten(answer.text)
  const forms = {
    text: partsOf(result).flatMap(({ text }) => text ?? []),
    'structured content': result.structuredContent === undefined ? [] : [JSON.stringify(result.structuredContent)],
    'embedded resource': partsOf(result).flatMap(({ resource }) => objectIn(resource).text ?? []),
  }
  const kept = Object.entries(forms).flatMap(([name, texts]) => {
    const parts = texts.map((text) => flatten(String(text)))
    return parts.length === 0
      ? []
      : { name, length: sum(parts, ({ length }) => length), kept: sum(parts, (part) => keptLength(part, seen)) }
  })
  const hasNone = kept.every((form) => form.kept < Math.min(form.length, TELLING))
  const losses = kept.flatMap(({ name, length, kept }) => {
    if (kept === length) return []
    const share = formatPercent(Math.max(kept, Math.min(seen.length, length - 1)) / length)
    if (kept >= TELLING) return `The ${name} is cut: the model gets at most ${share} of it.`
    return `The ${name} is left out.${hasNone ? ` In its place the model gets: ${excerpt(answer.text, 110) || 'nothing'}` : ''}`
  })
  const count = (parts: { type?: unknown }[], type: string): number => parts.filter((part) => part.type === type).length
  const media = ['image', 'audio'].flatMap((type) => {
    const lost = count(partsOf(result), type) - count(shown, type)
    return lost > 0 ? `${plural(lost, `${type} block`)} ${lost === 1 ? 'is' : 'are'} not passed on as such.` : []
  })
  const failure =
    result.isError === true
      ? [
          `The call failed${answer.isError ? '' : ', and the model gets no error flag'}: ${excerpt(textOf(result), 200)}`,
        ]
      : []
  return [...failure, ...losses, ...media]
}
