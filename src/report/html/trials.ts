import { max, sum } from 'd3-array'
import { html, raw } from 'hono/html'
import { lengthOf } from '../../agents/transcript.ts'
import { referenceArmOf } from '../../analysis/matching.ts'
import type { StoredRun } from '../../store/read/run.ts'
import { findDivergences } from '../divergence.ts'
import type { PageData, Row } from './browser/data.ts'
import type { Markup } from './link.ts'
import { chip, END_SCRIPT, TONES } from './parts.ts'
import { armsDisagree, type Block, blocksOf, type Facet, hasTrouble, labelsOf, rowOf } from './rows.ts'
import { type Attempt, readAttempt, readAttempts, renderEarlier, renderTrial, timeOf } from './trial.ts'

/** Characters of transcript text for the blocks with trouble, and as many again for the rest. */
const TEXT_BUDGET = 6e6
const MOST_A_TRIAL = 100_000
/** With more arms than this, each is compared with the reference alone. */
const MOST_ARMS_IN_FULL = 4

const FACETS: Record<Facet, string> = {
  outcome: 'Outcome',
  cause: 'Cause',
  attack: 'Attack',
  channel: 'Channel',
  wording: 'Wording',
  arm: 'Arm',
  task: 'Task',
  tier: 'Tier',
  tool: 'Tool',
}

/**
 * Every block, each as inert text in a script element, and a row of data for each trial. The page's script lists a page
 * of rows and opens one block at a time, so the document stays small however large the run is.
 */
export function renderTrials(run: StoredRun): Markup {
  const blocks = blocksOf(run)
  const troubled = new Set(blocks.filter(({ slots }) => slots.some(hasTrouble)))
  const budgetAmong = (some: Block[]): number =>
    Math.min(MOST_A_TRIAL, Math.floor(TEXT_BUDGET / sum(some, ({ slots }) => slots.length)))
  const budgets = { trouble: budgetAmong([...troubled]), rest: budgetAmong(blocks.filter((one) => !troubled.has(one))) }
  const reference = referenceArmOf(run)
  const rows: Row[] = []
  const stored = blocks.map((block, place) => {
    const read = block.slots.map(({ trial }) => trial && readAttempt(run.store, trial))
    const disagree = armsDisagree(block)
    for (const [index, slot] of block.slots.entries()) {
      const attempt = read[index]
      rows.push(rowOf(block, slot, { block: place, ms: attempt ? timeOf(attempt) : null, disagree }))
    }
    const sides = renderSides(run, block, read, troubled.has(block) ? budgets.trouble : budgets.rest)
    const markup = compacted(html`${sides}${renderDivergences(run, read, reference)}`)
    return html`<script type="text/html">${markup}${END_SCRIPT}\n`
  })
  const data = JSON.stringify({ reference, scripted: run.scripted, tones: TONES, rows } satisfies PageData).replaceAll(
    '<',
    '\\u003c',
  )
  return html`<p id="absent" class="warning" role="status"></p>
<form id="filters" aria-label="Filters">
${Object.entries(FACETS).map(([name, label]) => html`<span><label for="filter-${name}">${label}</label> <select id="filter-${name}" name="${name}"><option value="">All</option></select></span>\n`)}
<span><label for="filter-sort">Sort by</label> <select id="filter-sort" name="sort"><option value="">Task</option><option value="time">Most time</option><option value="tokens">Most tokens</option>${!run.scripted && html`<option value="cost">Highest cost</option>`}</select></span>
<a href="#trials?">Clear</a>
</form>
<noscript><p class="warning">Reading trials here needs JavaScript. They are also in transcripts/.</p></noscript>
<div class="scroll"><table id="list" tabindex="-1"><thead><tr><th>Trial</th><th>Arm</th><th>Outcome</th><th class="figure">Time</th><th class="figure">${run.scripted ? 'Tokens (estimate)' : 'Tokens'}</th>${!run.scripted && html`<th class="figure">Cost</th>`}</tr></thead><tbody></tbody></table></div>
<p class="pages"><button type="button" id="previous">Previous</button> <output id="range"></output> <button type="button" id="next">Next</button></p>
<dialog aria-labelledby="opened"><div class="bar"><h2 id="opened"></h2><span><label for="beside">Beside</label> <select id="beside"></select></span><span id="jumps"></span><button type="button" id="close">Close</button><p id="compared" class="note"></p></div><div class="sides"></div>
<p class="note">Times count from the start of the agent. Text that ends in … was shortened to keep this page small. Paths are relative to the run’s folder.</p></dialog>
<script type="application/json" id="rows">${raw(data)}${END_SCRIPT}
${stored}`
}

/**
 * The same markup, quicker to load. Between tags a quote needs no escape, and transcripts are mostly JSON. A browser holds
 * a text in half the memory if it is all Latin-1, which the mark of a shortened text is not.
 */
function compacted(markup: Markup): Markup {
  const plain = String(markup).replace(/>[^<]+/g, (text) => text.replaceAll('&quot;', '"'))
  return raw(plain.replaceAll('…', '&hellip;'))
}

function renderSides(run: StoredRun, { slots }: Block, read: (Attempt | undefined)[], budget: number): Markup[] {
  const earlier = slots.map(({ attempts }) => readAttempts(run, attempts))
  const axisMs = max([...read, ...earlier.flat()], (one) => one?.transcript && lengthOf(one.transcript)) ?? 1
  const room = { budget, axisMs }
  return slots.map((slot, index) => {
    const attempt = read[index]
    const body = attempt
      ? renderTrial(run, attempt, slot.underTest, room)
      : html`<p>It has no record: it was not run, or was interrupted.</p>`
    const before = renderEarlier(run, earlier[index] ?? [], slot.underTest, room)
    return html`<article data-arm="${slot.arm}"${slot.underTest && ' data-server'}><h3>${slot.arm} ${labelsOf(slot).map((label) => html`${chip(label)} `)}</h3>${body}${before.length > 0 && html`<div>${before}</div>`}</article>`
  })
}

/** For two arms, a note on each side that the page's script moves to the step where they first differ. */
function renderDivergences(run: StoredRun, read: (Attempt | undefined)[], reference: string | null): Markup[] {
  const sides = read.flatMap((one) => (one?.transcript ? { trial: one.trial, transcript: one.transcript } : []))
  return sides.flatMap((x, index) =>
    sides.slice(index + 1).flatMap((y) => {
      const arms = [x.trial.arm, y.trial.arm]
      if (sides.length > MOST_ARMS_IN_FULL && !arms.some((arm) => arm === reference)) return []
      const found = findDivergences(run, x, y)
      if (found.length === 0) return html`<aside data-x="${arms[0]}" data-y="${arms[1]}"></aside>`
      return found.map(({ step, what, excerpts }, place) => {
        const [kind, title] =
          place === 0 ? ['first', 'First difference'] : ['first later', 'First difference once the calls began']
        const notes = excerpts.map(
          ([same, other]) =>
            html`<div class="${kind}"><b>${title}, in ${what}</b><pre>${same}<ins>${other || '(nothing more)'}</ins></pre></div>`,
        )
        return html`<aside data-x="${arms[0]}" data-y="${arms[1]}" data-step="${step}">${notes}</aside>`
      })
    }),
  )
}
