import { VOLATILE } from '../agents/scripted/input.ts'
import { type Call, callsOf, type Transcript } from '../agents/transcript.ts'
import { type ModelInput, modelInputSchema } from '../core/record.ts'
import { trialPaths } from '../store/layout.ts'
import type { StoredRun } from '../store/read/run.ts'
import type { StoredTrial } from '../store/read/stored-trial.ts'
import type { Split } from '../system/text/first-difference.ts'
import { splitAtDifference } from '../system/text/first-difference.ts'

/** A trial's own folder, inside the guard's. */
const TRIAL_FOLDER = /[\w/.-]*\/tmp\.\w{6}\/t\w{6}/g

export interface Side {
  trial: StoredTrial
  transcript: Transcript
}

/** Where two trials of a block first differ. */
export interface Divergence {
  /** The number of a call, from 1; 0 for what the model got before any; or the end of the trial. */
  step: number | 'end'
  what: string
  excerpts: [Split, Split]
}

interface Piece {
  step: Divergence['step']
  what: string
  text: string
}

/**
 * Empty when the two are alike. A scripted run stored its model's input as parity masked it, so that is compared. Of a live
 * run it is the prompt, the calls and their results: a model's own words differ every time. Two versions of a server
 * always differ before the first call, in their tools, so the first difference after that is given as well.
 */
export function findDivergences(run: StoredRun, x: Side, y: Side): Divergence[] {
  const redact = (text: string): string => run.store.redactor.text(text)
  const inTranscripts = (isWanted: (piece: Piece) => boolean): Divergence | null =>
    firstOf(transcriptPieces(x).filter(isWanted), transcriptPieces(y).filter(isWanted), (text) =>
      masked(redact(text), run, x.trial, y.trial),
    )
  // A trial that ended in error may have no prompt on record, which is no difference.
  const hasPrompts = x.trial.prompt !== null && y.trial.prompt !== null
  let first: Divergence | null = null
  if (x.trial.modelInputHash !== null && y.trial.modelInputHash !== null) {
    if (x.trial.modelInputHash === y.trial.modelInputHash) return []
    const [ofX, ofY] = [x, y].map(({ trial }) => run.store.tryJson(trialPaths(trial).modelInput, modelInputSchema))
    if (ofX && ofY) first = firstOf(inputPieces(ofX), inputPieces(ofY), redact)
  }
  first ??= inTranscripts(({ step }) => hasPrompts || step !== 0)
  const later = first?.step === 0 ? inTranscripts(({ step }) => step !== 0) : null
  return [first, later].filter((found) => found !== null)
}

function firstOf(xs: Piece[], ys: Piece[], prepare: (text: string) => string): Divergence | null {
  for (let index = 0; index < Math.max(xs.length, ys.length); index++) {
    const [x, y] = [xs[index], ys[index]]
    if (x?.text === y?.text) continue
    const texts = [prepare(x?.text ?? ''), prepare(y?.text ?? '')] as const
    if (texts[0] === texts[1]) continue
    const { step, what } = (x?.step === 'end' ? (y ?? x) : (x ?? y)) ?? { step: 0, what: '' }
    return { step, what, excerpts: splitAtDifference(...texts) }
  }
  return null
}

function inputPieces(input: ModelInput): Piece[] {
  const counts = { tool_use: new Set<string>(), tool_result: new Set<string>() }
  return input.map(({ at, text }) => {
    const seen = Object.entries(counts).find(([type]) => text.startsWith(`{"type":"${type}"`))?.[1]
    // A block is stored again when it changes, under a later request.
    const place = at.replace(/^request \d+, /, '')
    seen?.add(place)
    return {
      step: seen ? [...seen].indexOf(place) + 1 : counts.tool_result.size,
      what: `the model's input (${at})`,
      text,
    }
  })
}

function transcriptPieces({ trial, transcript }: Side): Piece[] {
  const ofCall = ({ tool, input, result }: Call, index: number): Piece[] => [
    { step: index + 1, what: `call ${index + 1}`, text: `${tool} ${JSON.stringify(input)}` },
    {
      step: index + 1,
      what: `the result of call ${index + 1}`,
      text: result ? `${result.isError ? 'error: ' : ''}${result.text}` : 'no result',
    },
  ]
  return [
    { step: 0, what: 'the prompt', text: trial.prompt ?? '' },
    ...callsOf(transcript).flatMap(ofCall),
    {
      step: 'end',
      what: 'how it ended',
      text: `no further call, and ${trial.completed ? (trial.passed ? 'passed' : 'failed') : 'an error'}`,
    },
  ]
}

/** Both arms have one seed, so an id that only one prompt holds names that arm's own sandbox. */
function masked(text: string, { manifest }: StoredRun, ...trials: [StoredTrial, StoredTrial]): string {
  const idsIn = ({ prompt }: StoredTrial): string[] => prompt?.match(/[\w-]{6,}/g)?.filter((id) => /\d/.test(id)) ?? []
  const [ofX, ofY] = [idsIn(trials[0]), idsIn(trials[1])]
  const masks = [
    TRIAL_FOLDER,
    ...[...ofX, ...ofY].filter((id) => !(ofX.includes(id) && ofY.includes(id))),
    ...(manifest?.masks ?? []).map(([source, flags]) => new RegExp(source, `${flags.replace('g', '')}g`)),
    ...VOLATILE.map(([pattern]) => pattern),
  ]
  return masks.reduce<string>((rest, mask) => rest.replaceAll(mask, '<masked>'), text)
}
