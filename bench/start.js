// Node 20 cannot run TypeScript. The runner stays open, since an experiment's services import their code late.
import { fileURLToPath } from 'node:url'
import { createServer, createServerModuleRunner } from 'vite'

const server = await createServer({
  configFile: false,
  resolve: { alias: { 'vitest-trials': fileURLToPath(new URL('../src/index.ts', import.meta.url)) } },
  logLevel: 'error',
  server: { middlewareMode: true, ws: false, watch: null },
})
try {
  const runner = createServerModuleRunner(server.environments.ssr, { hmr: false })
  await runner.import(fileURLToPath(new URL('main.ts', import.meta.url)))
} finally {
  await server.close()
}
