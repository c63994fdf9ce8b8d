import { isDeepStrictEqual } from 'node:util'
import { monotonicNow, toTenths } from '../../../system/process/clock.ts'
import type { JsonObject } from '../../../system/text/json.ts'
import { isObject, objectIn, parseJson } from '../../../system/text/json.ts'
import type { Side, WireMessage } from '../wire.ts'
import type { Edit, Editor } from './editor.ts'
import type { WireLog } from './log.ts'
import { Notices } from './notices.ts'

/** What is to be sent for a text that was edited. A side that gets nothing has an empty text. */
interface Edited {
  onward: string
  back: string
}

interface Arrival {
  from: Side
  link: number
  atMs: number
}

/** Reads, logs and edits the texts that pass one server's tap: a line, an event's data or a body. */
export class Messages {
  readonly log: WireLog
  readonly editor: Editor
  /** Null unless the tap may have something of its own to tell the agent. */
  readonly notices: Notices | null
  /** The requests whose responses are to be edited, by id. */
  readonly #editable = new Map<unknown, JsonObject>()
  /** The links that brought one. */
  readonly #editableLinks = new Set<number>()
  /** By tool: its input schema, as the server listed it. */
  readonly inputSchemas = new Map<unknown, unknown>()

  constructor(log: WireLog, editor: Editor) {
    this.log = log
    this.editor = editor
    this.notices = editor.mayChangeTools ? new Notices(log) : null
  }

  awaitsEdit(link: number): boolean {
    return this.#editableLinks.has(link)
  }

  /** Null when the text can pass at once, as it is. `isCutOff` says that its stream ended within it. */
  take(text: string, arrival: Arrival, isCutOff = false): Promise<Edited> | null {
    if (text.trim() === '') return null
    const value = /^\s*[[{]/.test(text) ? parseJson(text) : undefined
    const batch = [value].flat()
    if (isCutOff || batch.length === 0 || !batch.every(isMessage)) {
      this.log.addStray({ type: isCutOff ? 'partial' : 'stray', ...arrival }, text)
      return null
    }
    const bytes = Math.round(Buffer.byteLength(text) / batch.length)
    const edits = batch.map((message) => this.#takeMessage({ ...arrival, bytes }, message))
    if (edits.every((edit) => edit === null)) return null
    return Promise.all(edits.map((edit, index) => edit ?? { onward: batch[index] })).then((done: Edit[]) => {
      const write = (side: keyof Edit): string => {
        const messages = done.flatMap((edit) => edit[side] ?? [])
        if (messages.length === 0) return ''
        return isDeepStrictEqual(messages, batch) ? text : JSON.stringify(Array.isArray(value) ? messages : messages[0])
      }
      return { onward: write('onward'), back: write('back') }
    })
  }

  #takeMessage(arrival: Arrival & Pick<WireMessage, 'bytes'>, asSent: JsonObject): Promise<Edit> | null {
    const { from, atMs, link } = arrival
    const { names } = this.editor
    const message = from === 'agent' ? names.fromAgent(asSent) : asSent
    const entry = { ...arrival, message }
    const editing = this.#startEdit(arrival, message, asSent)
    if (!editing) {
      this.log.addMessage(entry)
      return null
    }
    return editing.then((edit) => {
      const { onward, back, matched } = edit
      const changedTo = onward && !isDeepStrictEqual(onward, message) ? onward : undefined
      const now = monotonicNow()
      this.log.addMessage({ ...entry, changedTo, matched, heldMs: toTenths(now - atMs) })
      if (!back) return { onward: onward && names.toAgent(onward) }
      this.#editable.delete(message.id)
      const bytes = Buffer.byteLength(JSON.stringify(back))
      this.log.addMessage({ from: 'tap', link, atMs: now, bytes, message: back })
      return { back: names.toAgent(back) }
    })
  }

  #startEdit({ from, link }: Arrival, message: JsonObject, asSent: JsonObject): Promise<Edit> | null {
    const { id, method } = message
    if (id === undefined) return null
    if (from === 'agent') {
      if (method === undefined) return this.editor.editAnswers(message)?.then((onward) => ({ onward })) ?? null
      if (this.editor.editsResponseTo(message)) {
        this.#editable.set(id, message)
        this.#editableLinks.add(link)
      } else this.#editable.delete(id)
      return this.editor.editRequest(message, asSent)
    }
    this.editor.questions?.hear(message)
    const { tools } = objectIn(message.result)
    for (const { name, inputSchema } of Array.isArray(tools) ? tools.map(objectIn) : [])
      this.inputSchemas.set(name, inputSchema)
    this.editor.roots?.hear(message)
    const request = method === undefined ? this.#editable.get(id) : undefined
    if (!request) return null
    this.#editable.delete(id)
    return isObject(message.result) ? this.#editResponse(message, request, link) : null
  }

  async #editResponse(message: JsonObject, request: JsonObject, link: number): Promise<Edit> {
    const edit = await this.editor.editResponse(message, request)
    if (request.method === 'tools/list') this.notices?.noteList()
    if (await this.editor.changesTools(request)) await this.notices?.announceChange(link)
    return edit
  }
}

/** Servers print logs as JSON too. */
function isMessage(value: unknown): value is JsonObject {
  return isObject(value) && value.jsonrpc === '2.0'
}
