import { once } from 'node:events'
import { createConnection } from 'node:net'
import type { Client } from '@modelcontextprotocol/client'
import { createFetch, defineService } from 'vitest-trials'
import { z } from 'zod'

/**
 * The HTTP server closes its browser a few seconds after its last client leaves, so a trial's first call would be fast
 * or slow by the luck of timing. While a client stays, it closes no browser context, so pages pile up. The keeper is
 * that client, and closes the pages of finished trials.
 */
export const keeper = defineService({
  name: 'keeper',
  start: ({ env, onCleanup }) => {
    const isCold = env.TRIALS_LIFETIME?.trim() !== 'run'
    let client: Client | undefined
    let queue = Promise.resolve()
    onCleanup(() => client?.close())

    const tend = async (url: string): Promise<void> => {
      // The server drops a client that was slow to answer a ping, and a restarted server has a new port.
      if (
        client &&
        (await closeFinishedPages(client).then(
          () => true,
          () => false,
        ))
      ) {
        return
      }
      await client?.close()
      client = await connect(url, createFetch(env))
      await closeFinishedPages(client)
    }
    return {
      /** Call it before each trial's clock starts. */
      tend: (url: string): Promise<void> => {
        // Each trial then has a server and a browser of its own, as on stdio.
        if (isCold) return Promise.resolve()
        queue = queue.catch(() => {}).then(() => tend(url))
        return queue
      },
    }
  },
})

async function connect(url: string, fetch: typeof globalThis.fetch): Promise<Client> {
  const { Client, StreamableHTTPClientTransport } = await import('@modelcontextprotocol/client')
  const client = new Client({ name: 'keeper', version: '1' })
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { fetch }))
  // The first tool call brings the first ping, which is lost unless the stream that carries it is open by then.
  await client.listTools()
  return client
}

/** A trial is finished when its fixture server has stopped listening. */
async function closeFinishedPages(client: Client): Promise<void> {
  const pages = 'page.context().browser().contexts().flatMap((context) => context.pages())'
  const urls = z.array(z.string()).parse(await run(client, `async (page) => ${pages}.map((open) => open.url())`))
  const finished: string[] = []
  for (const url of urls.filter((url) => url.startsWith('http://127.0.0.1:'))) {
    if (!(await isListening(Number(new URL(url).port)))) finished.push(url)
  }
  if (finished.length === 0) return
  const contexts = `new Set(${pages}.filter((open) => ${JSON.stringify(finished)}.includes(open.url())).map((open) => open.context()))`
  await run(client, `async (page) => { for (const context of ${contexts}) await context.close(); return true }`)
}

async function run(client: Client, code: string): Promise<unknown> {
  const { content } = await client.callTool({ name: 'browser_run_code_unsafe', arguments: { code } })
  const text = content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n')
  const result = /### Result\n(.*)/.exec(text)?.[1]
  if (result === undefined) throw new Error(`The browser did not warm up: ${text}`)
  return JSON.parse(result)
}

/** Asks by connecting alone: a request would go into the trial's evidence. */
function isListening(port: number): Promise<boolean> {
  const socket = createConnection(port, '127.0.0.1')
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy())
}
