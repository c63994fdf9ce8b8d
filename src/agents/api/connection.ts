import type { CallToolResult, Client, ClientOptions, RequestOptions, Tool } from '@modelcontextprotocol/client'
import type { AgentContext, AgentServer } from '../../core/agent.ts'
import { DISCOVER_MS, McpClient } from '../../tools/mcp/mcp-client.ts'
import type { LoopTool, Output } from './tool.ts'

/** The loop's session with one server. */
export interface Connection {
  name: string
  client: Client
  /** For each request. */
  limits(): RequestOptions
  /** Listed again once the server has said that they changed. */
  tools(): Promise<LoopTool[]>
  close(): Promise<void>
}

export async function connect(
  server: AgentServer,
  { launch, signal }: AgentContext,
  fetch: typeof globalThis.fetch,
): Promise<Connection> {
  const { name, startTimeoutS, callTimeoutS } = server
  // The SDK leaves a listener on the signal of each request.
  const within = (seconds: number): RequestOptions => ({ timeout: seconds * 1000, signal: AbortSignal.any([signal]) })
  const limits = (): RequestOptions => within(callTimeoutS)
  let onChanged = (): void => {}

  const open = async (mode: 'legacy' | 'auto'): Promise<McpClient> => {
    const options: ClientOptions = {
      capabilities: { elicitation: { form: {} } },
      versionNegotiation: { mode, probe: { timeoutMs: Math.min(DISCOVER_MS, startTimeoutS * 500) } },
      listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: () => onChanged() } },
    }
    const client = new McpClient('api', server, { launch, fetch }, options)
    // The tap gives a task's answers. Any other question has nobody to go to.
    client.setRequestHandler('elicitation/create', () => ({ action: 'cancel' }))
    await client.open(within(startTimeoutS)).catch((error) => client.close().then(() => Promise.reject(error)))
    return client
  }
  // Older servers exit, stay silent or refuse when anything comes before `initialize`.
  const isOlder = server.transport === 'http' && server.sse
  const client = await (isOlder ? open('legacy') : open('auto').catch(() => open('legacy')))

  const offer = ({ outputSchema: _unchecked, ...tool }: Tool): LoopTool => ({
    server: name,
    tool: tool.name,
    description: tool.description,
    inputSchema: tool.inputSchema,
    call: async (input) =>
      readResult(await client.callTool({ name: tool.name, arguments: input }, { ...limits(), toolDefinition: tool })),
  })
  const list = async (options: RequestOptions): Promise<LoopTool[]> =>
    (await client.listTools(undefined, { ...options, cacheMode: 'refresh' })).tools.map(offer)
  const first = list(within(startTimeoutS))
  let tools = first.catch((): LoopTool[] => [])
  onChanged = () => {
    const before = tools
    // A server that has gone since fails the model's next call, and the wire shows why.
    tools = list(limits()).catch(() => before)
  }
  await first

  return { name, client, limits, tools: () => tools, close: () => client.leave().then(() => client.close()) }
}

/** As in the AI SDK's own client, structured content is shown only where there is nothing else. */
function readResult({ content, structuredContent, isError }: CallToolResult): Output {
  const texts = content.flatMap((part) => {
    if (part.type === 'text') return part.text
    if (part.type === 'image') return []
    if (part.type === 'resource_link') return `[Link to the resource ${part.name}: ${part.uri}]`
    if (part.type === 'resource' && 'text' in part.resource) return part.resource.text
    return `[${part.type === 'resource' ? `The binary resource ${part.resource.uri}` : 'Audio'} cannot be shown.]`
  })
  const images = content.flatMap((part) => (part.type === 'image' ? { mediaType: part.mimeType, data: part.data } : []))
  const structured = structuredContent === undefined ? '' : JSON.stringify(structuredContent)
  return { text: texts.length > 0 ? texts.join('\n') : structured, images, isError: isError === true }
}
