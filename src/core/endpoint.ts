/** In seconds, and the same on every transport. */
export interface TimeLimits {
  /** For a server to start and connect. */
  startTimeoutS: number
  /** For one call. */
  callTimeoutS: number
}

/** How a client reaches a server. It holds the server's secrets. */
export type Endpoint = TimeLimits & { alwaysLoad: boolean } & (
    | { transport: 'stdio'; command: string; args: string[]; env: Record<string, string> }
    // With `sse`, the server speaks the older HTTP+SSE transport.
    | { transport: 'http'; url: string; headers: Record<string, string>; sse: boolean }
  )

export const SIGN_IN =
  'Give it a valid "bearer" or "headers". If it uses OAuth, give it "oauth", or log in with: npx vitest-trials login URL'
