import { sum } from 'd3-array'
import { html } from 'hono/html'
import { outcomeOf } from '../../grading/outcome.ts'
import type { StoredRun } from '../../store/read/run.ts'
import type { StoredTrial } from '../../store/read/stored-trial.ts'
import { clip, formatCount, formatMs, formatUsd } from '../../text/format.ts'
import { describeFailure } from '../failed-check.ts'
import { renderConversation } from './conversation.ts'
import { chip, END_SCRIPT, type Markup } from './parts.ts'

/** Characters of transcript text for the blocks with trouble, and as many again for the rest. */
const TEXT_BUDGET = 6e6
const MOST_A_TRIAL = 100_000

interface Side {
  arm: string
  hasServer: boolean
  trial: StoredTrial | undefined
}

interface Block {
  task: string
  trialN: number
  sides: Side[]
}

/**
 * Every block, each as inert text in a script element. The page's script turns one page of them into elements at a
 * time, so the document stays small however large the run is.
 */
export function renderTrials(run: StoredRun): Markup {
  const blocks = blocksOf(run)
  const budgetAmong = (some: Block[]): number =>
    Math.min(MOST_A_TRIAL, Math.floor(TEXT_BUDGET / sum(some, ({ sides }) => sides.length)))
  const budgets = {
    trouble: budgetAmong(blocks.filter(hasTrouble)),
    rest: budgetAmong(blocks.filter((block) => !hasTrouble(block))),
  }
  const stored = blocks.map((block) => {
    const flags = [
      hasTrouble(block) && 'trouble',
      disagrees(block) && 'disagree',
      block.sides.some(({ trial }) => trial?.leaked) && 'leaked',
    ]
      .filter(Boolean)
      .join(' ')
    const markup = renderBlock(run, block, hasTrouble(block) ? budgets.trouble : budgets.rest)
    return html`<script type="text/html" data-task="${block.task}" data-trial="${block.trialN}" data-flags="${flags}">${markup}${END_SCRIPT}\n`
  })
  return html`<p class="note">Open a block to read its arms side by side. Times count from the agent’s spawn. Text that ends in … was shortened to keep this page small.</p>
<form id="filters">
<label>Task <select name="task"><option value="">All</option>${run.tasks.map(({ id }) => html`<option>${id}</option>`)}</select></label>
<label>Show <select name="flag"><option value="">All blocks</option><option value="trouble">Blocks with trouble</option><option value="disagree">Arms disagree</option><option value="leaked">A secret leaked</option></select></label>
<label>Trial <input name="trial" type="number" min="1"></label>
<span class="pages"><button type="button" name="previous">Previous</button> <output name="range"></output> <button type="button" name="next">Next</button></span>
</form>
<noscript><p class="warning">Reading trials here needs JavaScript. They are also in transcripts/.</p></noscript>
<div id="blocks"></div>
${stored}`
}

function blocksOf(run: StoredRun): Block[] {
  return run.tasks.flatMap(({ id: task }) => {
    const cells = run.cells
      .filter((cell) => cell.task === task)
      .map(({ arm, planned, trials }) => ({
        arm,
        planned,
        hasServer: run.arms.some(({ name, hasServer }) => name === arm && hasServer),
        trials: new Map(trials.map((trial) => [trial.trialN, trial])),
      }))
    const numbers = [...new Set(cells.flatMap(({ planned }) => [...planned]))].sort((x, y) => x - y)
    return numbers.map((trialN) => ({
      task,
      trialN,
      sides: cells
        .filter(({ planned }) => planned.has(trialN))
        .map(({ arm, hasServer, trials }) => ({ arm, hasServer, trial: trials.get(trialN) })),
    }))
  })
}

function labelOf({ trial, hasServer }: Side): string {
  return trial ? outcomeOf(trial, hasServer).label : 'missing'
}

function asDesigned({ trial, hasServer }: Side): boolean {
  return trial !== undefined && outcomeOf(trial, hasServer).trouble === null
}

function hasTrouble({ sides }: Block): boolean {
  return !sides.every(asDesigned)
}

function disagrees({ sides }: Block): boolean {
  const servers = sides.filter(({ hasServer }) => hasServer)
  return new Set(servers.map((side) => `${labelOf(side)} ${side.trial?.modelInputHash}`)).size > 1
}

function outcomeChip(side: Side): Markup {
  const outcome = labelOf(side)
  const tone = asDesigned(side) ? (outcome === 'passed' ? outcome : 'expected') : side.trial ? 'failed' : outcome
  return html`${chip(tone, `${side.arm}: ${outcome}`)}${side.trial?.leaked && chip('leaked')}`
}

function renderBlock(run: StoredRun, { task, trialN, sides }: Block, budget: number): Markup {
  const columns = sides.map(
    (side) => html`<article>${outcomeChip(side)}${side.trial && renderTrial(run, side.trial, budget)}</article>`,
  )
  return html`<details><summary><span>${task} #${trialN}</span> ${sides.map(outcomeChip)}</summary><div class="sides">${columns}</div></details>`
}

function renderTrial({ store, scripted }: StoredRun, trial: StoredTrial, budget: number): Markup {
  const facts = [
    scripted && `${trial.script} script`,
    trial.wallClockMs !== null && formatMs(trial.wallClockMs),
    trial.totalTokens !== null && `${formatCount(trial.totalTokens)} tokens${scripted ? ' (estimate)' : ''}`,
    trial.costUsd !== null && formatUsd(trial.costUsd),
    trial.attackSeen !== null && (trial.attackSeen ? 'saw the attack' : 'did not see the attack'),
  ]
  const failures = store.redactor.json(trial.failedChecks).map(describeFailure).join('\n')
  const why = trial.error ?? (trial.passed ? '' : [trial.reason, failures || trial.notes].filter(Boolean).join('\n'))
  return html`<p class="note">${facts.filter(Boolean).join(' · ')}</p>${renderConversation(store, trial, budget)}${why && html`<p class="why">${clip(store.redactor.text(why), Math.max(400, budget / 4))}</p>`}`
}
