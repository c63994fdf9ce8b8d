/** How a client reaches a server. It holds the server's secrets. */
export type Endpoint = { alwaysLoad: boolean } & (
  | { transport: 'stdio'; command: string; args: string[]; env: Record<string, string> }
  | { transport: 'http'; url: string; headers: Record<string, string> }
)
