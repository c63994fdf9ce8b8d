import { groups } from 'd3-array'
import type { Summary } from '../../analysis/summary.ts'
import { marginOf } from '../../analysis/wording.ts'
import { RESULTS_DIR } from '../../store/layout.ts'
import { formatCount, formatFraction, listSome, plural, UNKNOWN } from '../../system/text/format.ts'
import { isUnnamed } from '../../tools/mcp/surface.ts'
import { figures, heading, note, type Part, type Section, table, words } from '../document.ts'

const MOST_ROWS = 50

export function leftOutSection({ errorTrials, unreadable }: Summary): Section[] {
  const errors = groups(errorTrials, ({ error }) => error)
  const listed = (title: string, count: number, rows: Part[]): Part[] => {
    if (count === 0) return []
    const rest = count > MOST_ROWS ? [note(`summary.json lists ${formatCount(count - MOST_ROWS)} more.`)] : []
    return [heading(title), ...rows, ...rest]
  }
  const parts = [
    ...listed(
      `${plural(errorTrials.length, 'trial')} that ended in error`,
      errors.length,
      table(errors.slice(0, MOST_ROWS), [
        words(
          'Records',
          ([, same]) => listSome(same.map(({ path }) => path)),
          ([, [first]]) => ({ outcome: 'error', open: first?.path.slice(RESULTS_DIR.length + 1, -'.json'.length) }),
        ),
        words('Error', ([error]) => error),
      ]),
    ),
    ...listed(
      `${plural(unreadable.length, 'file')} that could not be used`,
      unreadable.length,
      table(unreadable.slice(0, MOST_ROWS), [words('File', ({ path }) => path), words('Why', ({ reason }) => reason)]),
    ),
  ]
  return parts.length === 0 ? [] : [{ title: 'Left out of the statistics', parts }]
}

export function setupSection(summary: Summary): Section {
  const { arms, gates, grants } = summary
  const known = (values: string[]): string => listSome(values) || UNKNOWN
  const parts: Part[] = [
    { kind: 'list', items: factsOf(summary) },
    ...table(arms, [
      words('Arm', ({ name }) => name),
      words('Transport', ({ transport, hasServer }) => transport ?? (hasServer ? UNKNOWN : 'none')),
      words('Servers', ({ servers }) =>
        servers.some(({ name }) => !isUnnamed(name, summary.experiment))
          ? servers.map(({ name, transport }) => `${name} (${transport})`).join(', ')
          : '',
      ),
      words('Shell with', ({ commands = [] }) => commands.join(', ')),
      words('Server start', ({ warmth }) => warmth ?? ''),
      words('Agent', ({ agents }) => known(agents)),
      words('Model', ({ models }) => known(models)),
      words('Scripts played', ({ scripts }) => scripts.join(', ')),
      words('Token counting', ({ tokenCountings }) => tokenCountings.join('; ')),
      words('Tool search', ({ toolSearch }) => known(toolSearch)),
      figures('Tools deferred', ({ deferred }) => formatFraction(deferred)),
      words('Machines', ({ machines }) => known(machines)),
    ]),
    ...table(grants, [
      words('OAuth on', ({ place }) => place),
      words('Issuer', ({ issuer }) => issuer),
      words('Granted scopes', ({ scopes }) => scopes.join(' ') || 'none named'),
    ]),
    ...table(gates, [
      words('Gate', ({ gate }) => gate),
      words('Result', ({ pass }) => (pass ? 'passed' : 'failed')),
      words('Checked', ({ checkedAt }) => checkedAt),
      words('Notes', ({ problems, notes }) => [...problems, ...notes].join(' ')),
    ]),
    ...(gates.length === 0 ? [note('The folder holds no gate evidence.')] : []),
  ]
  return { title: 'How the run was made', parts }
}

function factsOf({ setup, margin }: Summary): string[] {
  const equivalence = `Equivalence margin: ${marginOf(margin)}.`
  if (setup === null) {
    return ['The folder has no run.json: arms, tasks and planned trials are inferred from the records.', equivalence]
  }
  const { settings, versions, jobs } = setup
  const pairs = (values: Record<string, string>): string =>
    Object.entries(values)
      .map(([name, value]) => `${name} ${value}`)
      .join(', ')
  const timeout = settings.timeoutS === null ? 'default' : `${settings.timeoutS} s`
  const concurrency = [...new Set(jobs.map((job) => job.concurrency))].join(' or ')
  return [
    `Model ${settings.model}, tool search ${settings.toolSearch}, seed ${settings.seed}, timeout ${timeout}.`,
    pairs(settings.choices) && `Choices: ${pairs(settings.choices)}.`,
    pairs(settings.modelSettings ?? {}) && `Model settings: ${pairs(settings.modelSettings ?? {})}.`,
    pairs(versions) && `Versions: ${pairs(versions)}.`,
    jobs[0] && `${plural(jobs.length, 'job')}, the first at ${jobs[0].startedAt}, with concurrency ${concurrency}.`,
    equivalence,
  ].flatMap((fact) => fact || [])
}
