import type { ModelTool, ReceivedResult } from '../../core/model-request.ts'
import type { ModelSide, Toolbox } from '../../core/toolbox.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { APPLY_PATCH } from '../built-ins.ts'
import { hasFailed, runningCell, withoutHeader } from './output.ts'
import { declaredIn, EXEC, respell, WAIT } from './tool-names.ts'

/** Codex cuts what a script prints at about 40,000 characters. */
const PAGE = 30_000
/** A description's characters may take three bytes each, and it is bytes that Codex counts. */
const DECLARATIONS = 12_000
const MORE = '…more'
const MOST_FOUND = 8

const THROWN = 'tool error'
const SHOW = `for (const c of r.content) c.type == "image" ? image(c) : text(c.text ?? c.resource?.text ?? c)
if (!r.content.length && r.structuredContent) text(r.structuredContent)
if (r.isError) throw "${THROWN}"`

const BETWEEN_TOOLS = /^(?=## mcp__\w+$)/m

/**
 * Plays a model that calls its tools from code. It lists their names first, and reads a tool's declaration before its
 * first call. Of a result it prints the content.
 */
export async function openCodeMode(modelSide: ModelSide): Promise<Toolbox> {
  const run = async (source: string): Promise<ReceivedResult> => {
    let { text } = await modelSide.send(EXEC, { input: source })
    const printed = [withoutHeader(text)]
    for (let cell = runningCell(text); cell; cell = runningCell(text)) {
      text = (await modelSide.send(WAIT, { cell_id: cell })).text
      printed.push(withoutHeader(text))
    }
    const whole = printed.filter(Boolean).join('\n')
    return {
      text: whole.replace(new RegExp(`\\n?Script error:\\n${THROWN}$`), ''),
      isError: hasFailed(text),
      surfaced: [],
    }
  }

  const listNames = async (): Promise<string[]> => {
    const all = 'ALL_TOOLS.map(t => t.name).join(" ")'
    let names = (await run(`const n = ${all}; text(n.length > ${PAGE} ? "${MORE}" : n)`)).text
    if (names !== MORE) return names.split(' ')
    names = ''
    for (let page = ''; names === '' || page.length === PAGE; names += page) {
      page = (await run(`text("[" + ${all}.substr(${names.length}, ${PAGE}) + "]")`)).text.slice(1, -1)
    }
    return names.split(' ')
  }

  const looked = new Map<string, ModelTool>()
  const lookUp = async (found: string): Promise<string[]> => {
    const { text } = await run(`for (const t of ${found}) text("## " + t.name + "\\n" + t.description)`)
    return text.split(BETWEEN_TOOLS).flatMap((entry) => {
      const [, name, description] = /^## (\w+)\n(.*?)\n?$/s.exec(entry) ?? []
      if (name === undefined || !names.includes(name)) return []
      looked.set(name, { name, description, defer_loading: true })
      return name
    })
  }
  const byName = (name: string): Promise<string[]> => lookUp(`ALL_TOOLS.filter(t => t.name == "${name}")`)

  // Those that are not deferred are declared in the description of `exec`.
  const declared = (name: string): ModelTool | undefined => {
    const sections = modelSide
      .request()
      .tools.find((tool) => tool.name === EXEC)
      ?.description?.split(/^### (?=`\w+`$)/m)
    const description = sections?.find((section) => declaredIn(section).includes(name))?.replace(/^.*\n/, '')
    return description === undefined ? undefined : { name, description }
  }
  const loaded = (name: string): ModelTool | undefined => looked.get(name) ?? declared(name)

  let names = await listNames()
  return {
    known: () => names,
    loaded,
    send: async (name, input) => {
      if (names.includes(name) && !loaded(name)) await byName(name)
      return run(writeCall(name, input))
    },
    refresh: async () => {
      names = await listNames()
    },
    search: (query) => {
      const words = JSON.stringify(query.toLowerCase().split(/\s+/).filter(Boolean))
      const hits = `${words}.filter(w => (t.name + t.description).toLowerCase().includes(w)).length`
      // Codex respells a name such as get-sum. A search for a tool's name finds that tool before any that mention it.
      const score = `${hits} + 100 * t.name.endsWith("__${respell(query.trim())}")`
      return lookUp(
        `ALL_TOOLS.map(t => ({ ...t, n: ${score} })).filter(t => t.n && t.name.startsWith("mcp__")).sort((a, b) => b.n - a.n).slice(0, ${MOST_FOUND})`,
      )
    },
    lookUpAll: async () => {
      const deferred = names.filter((name) => !declared(name))
      const all = 'ALL_TOOLS.filter(t => t.name.startsWith("mcp__"))'
      for (let done = 0, count = 1; count > 0 && deferred.some((name) => !looked.has(name)); done += count) {
        const fit = `(n => (t, i) => (n += t.description.length) < ${DECLARATIONS} || i == 0)(0)`
        count = (await lookUp(`${all}.slice(${done}).filter(${fit})`)).length
      }
      return deferred.flatMap((name) => looked.get(name) ?? [])
    },
  }
}

function writeCall(name: string, input: JsonObject): string {
  const tool = /^\w+$/.test(name) ? `tools.${name}` : `tools[${JSON.stringify(name)}]`
  const call = `await ${tool}(${JSON.stringify(name === APPLY_PATCH ? input.input : input)})`
  return name.startsWith('mcp__') ? `const r = ${call}\n${SHOW}` : `text(${call})`
}
