import { listen } from './protected.ts'

const text = (text) => ({ content: [{ type: 'text', text }] })

/** A server on the older HTTP+SSE transport. Its tool `drop` ends the stream, and each other answers with its name. */
export async function startSse({ absolute = false, status = 202, authorization = undefined } = {}) {
  const streams = []
  const origin = await listen(async (request, response) => {
    if (request.headers.authorization !== authorization) return response.writeHead(401).end()
    if (request.method === 'GET') {
      const endpoint = `${absolute ? `http://${request.headers.host}/` : ''}messages?session=${streams.push(response) - 1}`
      return response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .write(`event: endpoint\ndata: ${endpoint}\n\n`)
    }
    const stream = streams[new URL(request.url, origin).searchParams.get('session')]
    if (!stream) return response.writeHead(404).end()
    const { id, method, params } = JSON.parse(Buffer.concat(await request.toArray()))
    response.writeHead(status).end('Accepted')
    if (params?.name === 'drop') return stream.end()
    const result = {
      initialize: { ...params, capabilities: { tools: {} }, serverInfo: { name: 'old', version: '1' } },
      'tools/list': {
        tools: ['one', 'two', 'secret', 'drop'].map((name) => ({ name, inputSchema: { type: 'object' } })),
      },
      'tools/call': text(params?.name),
    }[method]
    const answer = result ? { result } : { error: { code: -32601, message: 'Method not found' } }
    if (id !== undefined) stream.write(`event: message\ndata: ${JSON.stringify({ jsonrpc: '2.0', id, ...answer })}\n\n`)
  })
  return `${origin}/sse`
}
