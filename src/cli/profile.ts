import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import type { Stage } from '../core/plan.ts'
import type { ReadSkill } from '../core/skill.ts'
import type { Variant } from '../core/variant.ts'
import { providerOf } from '../engine/gates/provider-rules.ts'
import { withRun } from '../engine/run/launch.ts'
import type { Harness } from '../engine/run/run.ts'
import { readVariantFile } from '../load/variant-file.ts'
import { checkComparable, compareProfiles, readGrowth } from '../profile/against.ts'
import { capture, OutageError } from '../profile/capture.ts'
import { type Counter, estimatingCounter, providerCounter } from '../profile/counting.ts'
import { describeGrowth, describeProfile, TITLES } from '../profile/document.ts'
import { findingsOf, isError } from '../profile/findings-text.ts'
import { chooseAgents, splitList, stageProfile } from '../profile/plan.ts'
import { usualModel } from '../profile/prices.ts'
import { type Profile, readSavedProfile } from '../profile/profile.ts'
import { readSamples, type SampleCall } from '../profile/samples.ts'
import { measureSkills } from '../profile/skills.ts'
import { readSource, type Source, type SourceOptions } from '../profile/source.ts'
import { checkResultRules, describeVariant } from '../profile/variant.ts'
import { renderMarkdown } from '../report/markdown.ts'
import { renderPlain } from '../report/plain.ts'
import { describeError, UsageError } from '../system/errors.ts'
import { plural, printable } from '../system/text/format.ts'
import { objectIn, parseJson } from '../system/text/json.ts'
import { locateSkills, readSkill } from '../tools/skills/read.ts'
import { checkOutput } from './output-file.ts'
import type { Printout } from './printout.ts'

interface Options extends SourceOptions {
  agent?: string
  model?: string
  calls?: string
  variant?: string
  count: 'estimate' | 'provider'
  all?: boolean
  save?: string
  against?: string
  maxGrowth?: string
  allowBreaking?: boolean
  markdown?: string
}

const WIDEST = 100

export async function run(words: string[], options: Options): Promise<Printout> {
  const source = readSource(words, process.argv.includes('--'), options)
  const plan = stageProfile(source, chooseAgents(options.agent), process.cwd())
  const [limit, samples, models] = [readGrowth(options.maxGrowth), readSamples(options.calls), splitList(options.model)]
  const variant = options.variant === undefined ? undefined : readVariantFile(options.variant)
  const skills = options.skill && locateSkills(options.skill, process.cwd()).map(readSkill)
  if (skills && (options.against || variant))
    throw new UsageError('--against and --variant compare servers alone. Price the skill in a profile without them.')
  if (limit && !options.against && !variant)
    throw new UsageError('--max-growth needs a saved profile to compare with. Add --against FILE.')
  if (options.allowBreaking && !options.against)
    throw new UsageError('--allow-breaking needs a saved profile to compare with. Add --against FILE.')
  if (models.length > 0 && models.length !== plan.arms.length) {
    throw new UsageError(
      `--model takes one model for each agent, in the order of --agent: ${plan.arms.map(({ name }) => name).join(', ')}.`,
    )
  }
  const saved = options.against === undefined ? null : readSavedProfile(options.against)
  // A job's summary is one file for all its steps.
  const isSummary = options.markdown === process.env.GITHUB_STEP_SUMMARY
  checkOutputs(options, words, isSummary)

  const [profile, before] = await withRun(plan, async (run) => {
    Object.assign(run.agentVersions, await checkVersions(plan))
    const counter = await chooseCounter(plan, options.count, models)
    if (saved) checkComparable(saved, String(options.against), Object.keys(plan.experiment.arms), counter.name)
    const makeBoth = async (): Promise<[Profile, Profile | null]> => [
      await makeProfile(run, { samples, models, counter, variant, saved, skills }),
      // Calls may write, so they are made once. The wire has each result both ways.
      saved ?? (variant ? await makeProfile(run, { samples: [], models, counter }) : null),
    ]
    return makeBoth().catch((error) => {
      throw new UsageError(
        printable(describeError(error) + (error instanceof OutageError ? adviceFor(source, error.message) : '')),
      )
    })
  })

  // What a variant hides or changes is meant.
  const changes =
    before && compareProfiles(before, profile, limit).map((change) => (saved ? change : { ...change, breaking: [] }))
  const document = changes
    ? (variant ? describeVariant : describeGrowth)(changes, profile, limit, options.all)
    : describeProfile(profile, options)
  if (options.save) write(options.save, `${JSON.stringify(profile, null, 2)}\n`, 'w')
  if (options.markdown) write(options.markdown, renderMarkdown(document), isSummary ? 'a' : 'w')
  return {
    text: renderPlain(document, Math.max(60, Math.min(process.stdout.columns || 80, WIDEST))),
    json: changes ? { ...profile, against: changes } : profile,
    ok:
      !findingsOf(profile.agents).some(isError) &&
      (changes ?? []).every(
        ({ isWithinLimit, breaking }) => isWithinLimit !== false && (options.allowBreaking || breaking.length === 0),
      ),
  }
}

function checkOutputs({ save, markdown, calls, against, variant }: Options, words: string[], isSummary: boolean): void {
  const inputs = [...(words.length > 0 ? words : ['.mcp.json']), calls, against, variant]
  const isProfile = (text: string): boolean => 'profileVersion' in objectIn(parseJson(text))
  const isReport = (text: string): boolean =>
    isSummary || Object.values(TITLES).some((title) => text.startsWith(`# ${title}`))
  if (save) checkOutput(save, { name: 'a saved profile', isOne: isProfile }, inputs)
  if (markdown) checkOutput(markdown, { name: "a profile's Markdown", isOne: isReport }, inputs)
  if (save && markdown && resolve(save) === resolve(markdown))
    throw new UsageError('--save and --markdown name one file. Give each its own.')
}

async function checkVersions({ arms, env, root }: Stage): Promise<Record<string, string>> {
  const versions: Record<string, string> = {}
  for (const { agent } of arms) {
    const version = (await agent.check?.({ env, root }))?.version
    if (version) versions[agent.name] = version
  }
  return versions
}

async function chooseCounter({ arms, env }: Stage, count: Options['count'], [model]: string[]): Promise<Counter> {
  if (count === 'estimate') return estimatingCounter()
  const [arm, other] = arms
  if (arm?.agent.scripted?.api !== 'anthropic-messages' || other) {
    throw new UsageError(
      "--count provider asks Anthropic, so it takes one agent that uses Anthropic's API, such as --agent claude-code.",
    )
  }
  return providerCounter(env, model ?? usualModel(arm.agent))
}

async function makeProfile(
  run: Harness,
  {
    samples,
    models,
    counter,
    variant,
    saved,
    skills,
  }: {
    samples: SampleCall[]
    models: string[]
    counter: Counter
    variant?: Variant
    saved?: Profile | null
    skills?: ReadSkill[]
  },
): Promise<Profile> {
  const [agents, notes] = [[] as Profile['agents'], new Set<string>()]
  const profiled = run.arms.map(({ agent }, index) => providerOf(agent, models[index]))
  const earlierTools = (saved?.agents ?? []).flatMap(({ servers }) =>
    servers.flatMap(({ tools }) => tools.map(({ name }) => name)),
  )
  for (const [index, arm] of run.arms.entries()) {
    const model = models[index] ?? usualModel(arm.agent)
    // An agent that says what context it assumes must know for which model.
    const named = arm.agent.scripted?.contextWindowIn ? model : models[index]
    const captured = await capture(run, { ...arm, variant }, samples, named)
    const { measureAgent } = await import('../profile/measure.ts')
    const measured = await measureAgent(captured, {
      samples,
      counter,
      profiled,
      earlierTools,
      model,
      provider: profiled[index],
    })
    const priced =
      skills &&
      (await measureSkills(run, { ...arm, skills }, { counter, model: named, baseTokens: measured.baseTokens }))
    for (const note of priced?.notes ?? []) notes.add(note)
    agents.push({
      ...measured,
      skills: priced?.skills,
      version: measured.version ?? run.agentVersions[arm.agent.name] ?? null,
    })
    const unmade = samples.length - captured.answers.length - 1
    if (unmade > 0) notes.add(`On ${arm.name}, a call got no answer, which left ${plural(unmade, 'call')} unmade.`)
    for (const note of checkResultRules(captured.direct)) notes.add(note)
    for (const note of captured.direct.servers.flatMap((server) => server.notes)) notes.add(note)
  }
  const { name, isEstimate } = counter
  return { profileVersion: 1, counting: name, isEstimate, notes: [...notes], agents }
}

function adviceFor({ kind, servers }: Source, problem: string): string {
  if (kind === 'command')
    return '\nThe command gets PATH and little else of your environment. Pass a variable with --env NAME.'
  if (kind === 'url') return '\nHere those settings are --header "NAME: VALUE", --oauth and --sse.'
  const names = Object.keys(servers).filter((name) => !problem.includes(`"${name}"`))
  return names.length > 0 && names.length < Object.keys(servers).length
    ? `\nTo leave a server out, name the others: --server ${names.join(',')}`
    : ''
}

function write(path: string, text: string, flag: 'w' | 'a'): void {
  try {
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, text, { flag })
  } catch (error) {
    throw new UsageError(`${path} could not be written. Choose another path. (${describeError(error)})`)
  }
}
