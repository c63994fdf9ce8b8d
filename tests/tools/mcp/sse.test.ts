import { expect, test } from 'vitest'
import { exchangesOf } from '../../../src/tools/mcp/exchanges.ts'
import { startJob } from './support/opened.ts'
import { listen } from './support/protected.ts'
import { startSse } from './support/sse.ts'

const callsIn = (wire) => exchangesOf(wire).filter(({ method }) => method === 'tools/call')

test("HTTP+SSE crosses the tap with either kind of endpoint, and a stream's end fails the open call", async () => {
  const job = await startJob()
  for (const kind of [{}, { absolute: true, status: 200 }]) {
    const url = await startSse({ ...kind, authorization: 'Bearer from-helper' })
    const headersHelper = `echo '{"Authorization": "Bearer from-helper"}'`
    const { client, call, end } = await job.connect({ url, sse: true, headersHelper })
    expect(await Promise.all([call('one'), call('two')])).toEqual(['one', 'two'])
    const dropped = new Promise((resolve) => Object.assign(client, { onerror: resolve }))
    call('drop').catch(() => {})
    await dropped
    const wire = await end()
    expect(callsIn(wire)).toMatchObject([
      { failure: null, response: { from: 'server' } },
      { failure: null, response: { from: 'server' } },
      { failure: { reason: 'closed its event stream', status: null }, response: null },
    ])
    expect(wire.filter(({ type }) => type === 'stray')).toEqual([])
  }
})

test("on HTTP+SSE, hooks and hidden tools apply, and the tap's own answers come on the stream", async () => {
  const hooks = {
    request: ({ params }) =>
      params.name === 'one' ? { result: { content: [{ type: 'text', text: 'mine' }] } } : undefined,
    response: ({ params }) => (params.name === 'two' ? { content: [{ type: 'text', text: 'changed' }] } : undefined),
  }
  const config = { url: await startSse({ absolute: true }), sse: true, excludeTools: ['secret'] }
  const { client, call, end } = await (await startJob()).connect(config, { hooks, delayMs: 1 })
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['one', 'two', 'drop'])
  expect([await call('one'), await call('two')]).toEqual(['mine', 'changed'])
  await expect(call('secret')).rejects.toThrow('Unknown tool')
  expect(callsIn(await end()).map(({ response }) => response.from)).toEqual(['tap', 'server', 'tap'])
})

test('an absolute redirect is followed through a tap that adds a delay', async () => {
  const origin = await listen(({ url, headers }, response) =>
    url === '/mcp' ? response.writeHead(307, { location: `http://${headers.host}/mcp/` }).end() : response.end(url),
  )
  const { endpoint, close } = await (await startJob()).tapped({ url: `${origin}/mcp` }, { delayMs: 5 })
  const response = await fetch(endpoint.url, { method: 'POST', body: '{}' })
  expect([response.url, await response.text()]).toEqual([`${endpoint.url}/`, '/mcp/'])
  expect((await close()).flatMap(({ status }) => status ?? [])).toEqual([307, 200])
})
