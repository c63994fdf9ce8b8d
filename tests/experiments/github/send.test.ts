import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { send as sendVia } from '../../../experiments/github/provisioner/send.ts'
import { createFetch } from '../../../src/system/network/fetch.ts'
import { listenOnLoopback } from '../../../src/system/process/loopback.ts'

const send = sendVia.bind(null, createFetch({}))
const GET = { method: 'GET', headers: {} }

async function serve(listener) {
  const { url, close } = await listenOnLoopback(listener)
  onTestFinished(close)
  return url
}

test.each(['POST', 'DELETE'])('the body of a %s arrives whole, and so does the answer', async (method) => {
  const url = await serve(async (request, response) => response.writeHead(201, { Link: 'a' }).end(await text(request)))
  const body = 'é€'.repeat(100_000)
  const answer = await send(url, { method, headers: {}, body })
  expect([answer.status, answer.headers.get('link'), await answer.text()]).toEqual([201, 'a', body])
})

test('an answer that breaks off, or never ends, is a failure', async () => {
  const url = await serve((request, response) => {
    response.writeHead(200, { 'content-length': 100 }).write('[', () => request.url === '/cut' && response.destroy())
  })
  await expect(send(`${url}/cut`, GET)).rejects.toThrow('other side closed')
  await expect(send(`${url}/stalled`, GET, 50)).rejects.toThrow('No answer within 0.05 s')
})

test('a redirect is followed, and the token stays with its host', async () => {
  const elsewhere = await serve((request, response) => response.end(`token: ${request.headers.authorization}`))
  const url = await serve((_, response) => response.writeHead(301, { location: elsewhere }).end('moved'))
  const answer = await send(url, { method: 'GET', headers: { authorization: 'token secret' } })
  expect([answer.status, await answer.text()]).toEqual([200, 'token: undefined'])
})
