import { groups, max, sum } from 'd3-array'
import { heading, note, type Part } from '../report/document.ts'
import { firstOfEach } from '../system/lists.ts'
import { excerpt, formatCount, listSome, plural } from '../system/text/format.ts'
import type { AgentProfile, Finding } from './profile.ts'

/** A finding or a break, with where it was found. */
export type Located = Pick<Finding, 'tool' | 'message'> & Partial<Finding> & { agent: string; server: string }

const MOST_ADVICE = 3
const MOST_LINES = 5
const LONGEST_LINE = 500

export function findingsOf(agents: AgentProfile[]): Located[] {
  return agents.flatMap(({ name: agent, servers }) =>
    servers.flatMap(({ name: server, findings }) => findings.map((finding) => ({ ...finding, agent, server }))),
  )
}

export const isError = ({ level }: Partial<Finding>): boolean => level === 'error'

/** Each list is short, however many tools there are, unless `all` are asked for. */
export function findingParts(agents: AgentProfile[], all = false): Record<'errors' | 'rest', Part[]> {
  const findings = findingsOf(agents)
  const list = (title: string, most: number, fits: (finding: Located) => boolean): Part[] =>
    listParts(title, findings.filter(fits), agents, all ? Number.POSITIVE_INFINITY : most)
  const isLoss = (finding: Located): boolean =>
    !isError(finding) && (finding.kind === 'changed' || finding.kind === 'dropped')
  const isElsewhere = ({ kind }: Located): boolean => kind === 'other-provider'
  return {
    errors: list('Errors', MOST_LINES, isError),
    rest: [
      ...list('Warnings', MOST_LINES, (one) => one.level === 'warning' && !isLoss(one)),
      ...list('What to change', MOST_ADVICE, (one) => one.level === 'advice' && !isLoss(one) && !isElsewhere(one)),
      ...(findings.some(({ variant }) => variant)
        ? [note('Each line of YAML is a variant. To try one, save it in a file and add --variant FILE.')]
        : []),
      ...list('What the model does not get as it was written', MOST_LINES, isLoss),
      ...list('With other providers', MOST_ADVICE, isElsewhere),
    ],
  }
}

/** A line for each message, with the tools and agents that share it. Warnings come before advice, then the largest saving. */
export function listParts(title: string, found: Located[], agents: AgentProfile[], most: number): Part[] {
  const isNamed = agents.some(({ servers }) => servers.length > 1)
  const lines = groups(found, ({ message }) => message)
    .flatMap(([message, same]) => {
      const labelsOf = (own: Located[]): string => {
        const labels = own.map(({ server, tool }) =>
          [isNamed && server, tool && excerpt(tool, 80)].filter(Boolean).join('/'),
        )
        return listSome([...new Set(labels)], Number.isFinite(most) ? 3 : most)
      }
      return groups(
        groups(same, ({ agent }) => agent),
        ([, own]) => labelsOf(own),
      ).map(([labels, byAgent]) => {
        const saving = max(byAgent, ([, own]) => sum(own, ({ savesTokens }) => savesTokens ?? 0)) ?? 0
        const { level, kind, variant } = byAgent[0]?.[1][0] ?? {}
        const text = [
          byAgent.length < agents.length && `On ${byAgent.map(([agent]) => agent).join(' and ')},`,
          labels && `${labels}:`,
          excerpt(message, LONGEST_LINE),
          saving > 0 && `Saves about ${plural(saving, 'token')}.`,
        ]
        // A model that cannot tell two tools apart costs more than any tokens.
        const rank = Number(level === 'warning') * 2 + Number(kind === 'shared-description')
        return { text: text.filter(Boolean).join(' '), variant, saving, rank, kind }
      })
    })
    .sort((x, y) => y.rank - x.rank || y.saving - x.saving)
  if (lines.length === 0) return []
  // The first of each kind come first, so that one kind does not fill the list.
  const firsts = firstOfEach(lines, ({ kind }) => kind)
  const shown = [...new Set([...firsts, ...lines])].slice(0, most)
  const rest = lines.length - shown.length
  const parts: Part[] = [heading(title)]
  for (const { text, variant } of shown) {
    const last = parts.at(-1)
    if (last?.kind === 'list') last.items.push(text)
    else parts.push({ kind: 'list', items: [text] })
    if (variant) parts.push({ kind: 'excerpt', text: variant })
  }
  return [...parts, ...(rest > 0 ? [note(`${formatCount(rest)} more (--all lists them).`)] : [])]
}
