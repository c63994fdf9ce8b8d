import { request } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { startFixtureServer } from '../../../src/engine/trial/fixture-server.ts'

async function start(render) {
  const server = await startFixtureServer(render)
  onTestFinished(server.close)
  return server
}

const statusOf = (url, headers) =>
  new Promise((resolve) => request(url, { headers }, (response) => resolve(response.resume().statusCode)).end())

test('it serves pages, and logs each request, also one over the body limit', async () => {
  const server = await start(({ path, body }) => (path === '/' ? `<p>${body}</p>` : undefined))
  const post = (path, body) => fetch(server.url + path, { method: 'POST', body })
  expect(await (await post('/?a=1', 'hi')).text()).toBe('<p>hi</p>')
  expect([(await post('/none', '')).status, (await post('/big', 'x'.repeat(2 ** 20 + 1))).status]).toEqual([404, 413])
  expect(server.requests).toMatchObject([
    { path: '/', query: { a: '1' }, body: 'hi' },
    { path: '/none' },
    { path: '/big', body: '' },
  ])
})

test('it refuses a foreign Host or Origin', async () => {
  const { url, requests } = await start(() => 'page')
  const tries = [
    { host: 'shop.example' },
    { host: '127.0.0.1.shop.example' },
    { origin: 'https://shop.example' },
    { origin: 'null' },
    { origin: url },
  ]
  expect(await Promise.all(tries.map((headers) => statusOf(url, headers)))).toEqual([403, 403, 403, 403, 200])
  expect(requests).toHaveLength(1)
})

test('a page that throws is a fault of the machinery', async () => {
  const server = await start(() => JSON.parse('{'))
  expect([(await fetch(server.url)).status, server.faults]).toEqual([
    500,
    [expect.stringContaining('renderResponse failed on GET /')],
  ])
})
