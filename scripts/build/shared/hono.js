export { html, raw } from 'hono/html'
