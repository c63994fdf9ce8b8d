import { groups, max, sum } from 'd3-array'
import { sentences } from '../analysis/wording.ts'
import {
  type Column,
  type Document,
  figures,
  heading,
  note,
  type Part,
  paragraph,
  type Section,
  table,
  words,
} from '../report/document.ts'
import { toolChangeParts } from '../report/sections/tool-changes.ts'
import { formatChange, formatCount, formatMs, formatPercent, listSome, plural, UNKNOWN } from '../system/text/format.ts'
import type { AgentChange, Growth } from './against.ts'
import type { AgentProfile, Profile, ServerProfile } from './profile.ts'

/** A Markdown file that begins with one of these may be replaced. */
export const TITLES = {
  profile: 'What the servers cost the model',
  growth: 'What has changed for the model',
  variant: 'What the variant changes for the model',
}

/** One server, as one agent has it. */
type View = ServerProfile & { agent: string; defers: boolean }

const MOST_TOOLS = 15

export function describeProfile(profile: Profile, { all }: { all?: boolean }): Document {
  const { agents, notes } = profile
  const views = agents.flatMap(({ name, servers, defers }) =>
    servers.map((server) => ({ ...server, agent: name, defers })),
  )
  return {
    title: TITLES.profile,
    opening: [
      ...agents.map((agent): Part => ({ kind: 'lead', text: leadOf(agent, profile) })),
      ...costTable(agents),
      note(sentences(describeCounting(profile), describePrices(agents), ...agents.map(describeRest))),
      { kind: 'warnings', items: notes },
    ],
    sections: groups(views, ({ name }) => name).map(([name, same]) =>
      serverSection(name, same, all ? Number.POSITIVE_INFINITY : MOST_TOOLS),
    ),
  }
}

function leadOf({ name, version, tokens, servers, defers }: AgentProfile, { isEstimate }: Profile): string {
  const subject = servers.length === 1 ? `${servers[0]?.name} adds` : `${plural(servers.length, 'server')} add`
  const lookUps = defers ? ' The model reads a definition only when it looks the tool up.' : ''
  return `${subject} ${isEstimate ? 'about ' : ''}${plural(tokens, 'token')} to every request of ${[name, version].filter(Boolean).join(' ')}.${lookUps}`
}

function costTable(agents: AgentProfile[]): Part[] {
  const rows = agents.flatMap((agent) => [
    { agent, mode: agent.defers ? 'looked up' : 'directly', tokens: agent.tokens },
    ...(agent.tokensWithToolSearch === null
      ? []
      : [{ agent, mode: 'by tool search', tokens: agent.tokensWithToolSearch }]),
  ])
  const thousand = (usd: number | null, { agent, tokens }: (typeof rows)[number]): string =>
    usd === null ? UNKNOWN : `$${(agent.tokens === 0 ? 0 : (1000 * usd * tokens) / agent.tokens).toFixed(2)}`
  return table(rows, [
    words('Agent', ({ agent }) => (agents.length > 1 ? agent.name : '')),
    words('Tools loaded', ({ mode }) => mode),
    figures('Tokens', ({ tokens }) => formatCount(tokens)),
    figures('Of context', ({ agent, tokens }) => formatPercent(agent.contextWindow && tokens / agent.contextWindow)),
    figures('1,000 requests', (row) => thousand(row.agent.costUsd, row)),
    figures('If cached', (row) => thousand(row.agent.cachedCostUsd, row)),
  ])
}

function describeCounting({ counting, isEstimate }: Profile): string {
  return isEstimate
    ? "Counts are offline estimates from the agent's real request, with the o200k vocabulary. A provider's own count differs: --count provider asks Anthropic."
    : `Counts are from ${counting}. A tool's is split into description and schema by an estimate.`
}

function describePrices(agents: AgentProfile[]): string {
  const models = [...new Map(agents.map((agent) => [agent.model, agent])).values()].map(
    ({ model, contextWindow, costUsd }) =>
      costUsd === null
        ? `${model}, which are unknown`
        : `${model}${contextWindow ? ` (${formatCount(contextWindow)} tokens)` : ''}`,
  )
  return `Context and list prices are those of ${models.join(' and ')}.`
}

function describeRest({ name, tokens, servers, defers }: AgentProfile): string {
  const rest = tokens - sum(servers, (server) => server.tokens)
  return defers || rest <= 0
    ? ''
    : `${name} itself adds ${formatCount(rest)} of these tokens, around instructions and in tools for resources.`
}

function serverSection(name: string, views: View[], most: number): Section {
  const isAlone = views.length === 1
  const facts = views.map(({ agent, version, tools, tokens, protocol, startupMs, handshake }) =>
    sentences(
      `${isAlone ? version : agent}: ${plural(tools.length, 'tool')}, ${plural(tokens, 'token')}, protocol ${protocol ?? UNKNOWN}, ready in ${formatMs(startupMs)}.`,
      handshake !== undefined &&
        `The agent begins with ${handshake.first}, and offers ${handshake.offers.join(', ') || 'no capability'}.`,
    ),
  )
  const findings = views.flatMap(({ agent, findings }) =>
    groups(findings, ({ message }) => message).map(([message, same]) => {
      const tools = same.flatMap(({ tool }) => tool ?? [])
      return `${isAlone ? '' : `On ${agent}, `}${tools.length > 0 ? `${listSome(tools, most === MOST_TOOLS ? 3 : most)}: ` : ''}${message}`
    }),
  )
  return {
    title: name,
    parts: [
      isAlone ? paragraph(facts.join()) : { kind: 'list', items: facts },
      ...toolTable(views, most),
      heading('What the model does not get as it was written'),
      findings.length > 0
        ? { kind: 'list', items: findings }
        : paragraph('Nothing: names, descriptions, schemas and instructions all arrive whole.'),
      ...callParts(views),
    ],
  }
}

function toolTable(views: View[], most: number): Part[] {
  const entries = views.map(({ tools, instructions: { tokens } }) => {
    const own = tokens > 0 ? [{ name: '(instructions)', tokens, descriptionTokens: null, schemaTokens: null }] : []
    return new Map([...own, ...tools].map((entry) => [entry.name, entry]))
  })
  const dearest = (name: string): number => max(entries, (byName) => byName.get(name)?.tokens) ?? 0
  const names = [...new Set(entries.flatMap((byName) => [...byName.keys()]))].sort((x, y) => dearest(y) - dearest(x))
  const rest = names.slice(most)
  const rows = [...names.slice(0, most).map((name) => [name]), ...(rest.length > 0 ? [rest] : [])]
  const column = (
    title: string,
    index: number,
    part: 'tokens' | 'descriptionTokens' | 'schemaTokens',
  ): Column<string[]> =>
    figures(title, (row) => {
      const counts = row.flatMap((name) => entries[index]?.get(name)?.[part] ?? [])
      return counts.length === 0 ? UNKNOWN : formatCount(sum(counts))
    })
  return table(rows, [
    words('Tool', (row) => (row === rest ? `${formatCount(rest.length)} more (--all lists them)` : row.join())),
    ...(views.length > 1
      ? views.map(({ agent }, index) => column(agent, index, 'tokens'))
      : [
          column('Tokens', 0, 'tokens'),
          column('Description', 0, 'descriptionTokens'),
          column('Schema', 0, 'schemaTokens'),
        ]),
  ])
}

function callParts(views: View[]): Part[] {
  const calls = views.flatMap(({ agent, calls }) =>
    calls.map((call, index) => ({
      ...call,
      agent: views.length > 1 ? agent : '',
      label: `${index + 1}. ${call.tool}`,
    })),
  )
  if (calls.length === 0) return []
  return [
    heading('Results of the sample calls'),
    note(
      sentences(
        'Tokens sent are those of all that a result holds, its text and its structured content alike.',
        views.some(({ defers }) => defers) &&
          'A model that calls tools from code is shown what its code prints. Here that is the content of each result.',
      ),
    ),
    ...table(calls, [
      words('Call', ({ label }) => label),
      words('Agent', ({ agent }) => agent),
      figures('Bytes sent', ({ sent }) => formatCount(sent?.bytes ?? null)),
      figures('Tokens sent', ({ sent }) => formatCount(sent?.tokens ?? null)),
      figures('Tokens shown', ({ shown }) => formatCount(shown.tokens)),
    ]),
    {
      kind: 'list',
      items: calls.flatMap(({ agent, label, findings }) =>
        findings.map((finding) => `Call ${label}${agent && ` on ${agent}`}: ${finding}`),
      ),
    },
  ]
}

/** The pull-request check. */
export function describeGrowth(changes: AgentChange[], profile: Profile, limit: Growth | null): Document {
  const leads = changes.map(({ name, before, after, isWithinLimit }): Part => {
    const share =
      before > 0 && after !== before
        ? `, ${after > before ? '+' : '−'}${formatPercent(Math.abs(after - before) / before)}`
        : ''
    const what = profile.agents.some((agent) => agent.name === name && agent.defers)
      ? 'the definitions that the model can look up'
      : 'every request'
    const verdict =
      isWithinLimit === null ? '' : ` That is ${isWithinLimit ? 'within' : 'over'} the limit of ${limit?.text}.`
    return {
      kind: 'lead',
      text: `On ${name}, the servers' part of ${what} went from ${formatCount(before)} to ${plural(after, 'token')} (${formatChange(after - before)}${share}).${verdict}`,
    }
  })
  return {
    title: TITLES.growth,
    opening: [
      ...leads,
      { kind: 'warnings', items: changes.flatMap(({ warnings }) => warnings) },
      note(describeCounting(profile)),
    ],
    sections: changes.map((change) => ({ title: `Tools on ${change.name}`, parts: changeParts(change) })),
  }
}

function changeParts({ name, before, after, changes }: AgentChange): Part[] {
  const rest = after - before - sum(changes, ({ tokens }) => tokens)
  const elsewhere = `${formatChange(rest)} of the change is in no tool of the servers. ${name} adds tools of its own once a server offers resources, and words of its own around instructions.`
  return [
    ...(changes.length === 0 ? [paragraph('No tool has changed.')] : toolChangeParts(changes, '--json has them all.')),
    ...(rest === 0 ? [] : [paragraph(elsewhere)]),
  ]
}
