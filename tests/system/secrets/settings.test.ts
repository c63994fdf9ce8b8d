import { expect, test } from 'vitest'
import { Redactor } from '../../../src/system/secrets/redactor.ts'
import { secretsIn } from '../../../src/system/secrets/settings.ts'

const S = 'Zx81kq0LmN3pQr7s'
const basic = btoa(`ada:${S}`)
const env = (name, value) => ({ env: { [name]: value } })
const args = (...words) => ({ args: words })

function redact(settings, text) {
  const redactor = new Redactor()
  for (const { name, value, isGuess } of secretsIn(settings)) redactor.add(name, value, { isGuess })
  const redacted = redactor.text(text)
  return { redacted, isCertain: redactor.isCertain(/^\[REDACTED:(.*)\]$/.exec(redacted)?.[1]) }
}

test.each([
  [env('MYSQL_PASS', S), S],
  [env('PGPASSWORD', 'hunter2hunter2'), 'hunter2hunter2'],
  [env('DB_PW', S), S],
  [env('AWS_SECRET_ACCESS_KEY', '/JalrXUtnFEMI/K7MDENG+bPxRfiCY'), '/JalrXUtnFEMI/K7MDENG+bPxRfiCY'],
  [env('HEADERS', `{"Authorization": "Bearer ${S}", "Notion-Version": "2022-06-28"}`), S],
  [env('HEADERS', `{'X-Api-Key': '${S}'}`), S],
  [env('CONFIG', JSON.stringify({ db: { user: 'ada', password: `a "b" ${S}` } })), `a "b" ${S}`],
  [env('CONFIG', JSON.stringify({ inner: JSON.stringify({ token: S }) })), S],
  [env('OTEL_EXPORTER_OTLP_HEADERS', `team=a,api-key=${S},b=c`), S],
  [env('DB', `Server=db;User Id=sa;Password=${S};Encrypt=true`), S],
  [env('DB', `Server=db;Password=p@ss w&rd,1=x;Encrypt=true`), 'p@ss w&rd,1=x'],
  [env('DB', `Driver={ODBC 18};Pwd={a;b${S}};Encrypt=yes`), `a;b${S}`],
  [env('DB', `host=db password=${S} dbname=shop`), S],
  [env('DB', `jdbc:mysql://db/shop?user=ada&password=${S}&ssl=true`), S],
  [env('STORAGE', `AccountName=shop;AccountKey=${S}+/==;EndpointSuffix=core.example`), `${S}+/==`],
  [env('DB', `postgres://ada:p@ss${S}@db:5432/shop?user=a@b`), `p@ss${S}`],
  [env('DB', `postgres://ada@corp:p/s#${S}@db/shop`), `p/s#${S}`],
  [env('DB', `redis://:${S}@db:6379`), S],
  [env('DB', `ada:${S}@tcp(db:3306)/shop`), S],
  [args('--header', `Authorization: Basic ${basic}`), basic],
  [args('--header', `Authorization: Basic ${basic}`), S],
  [args(`--header=Authorization:Bearer ${S}`), S],
  [args('-H', `X-Whatever: Bearer ${S}`), S],
  [args('run', '-e', `SHOP_TOKEN=${S}`, 'image'), S],
  [args('-c', `SHOP=1 shop --api-key ${S} --verbose`), S],
  [args('--config', `{"apiKey":"${S}"}`), S],
  [args('-u', `ada:${S}`), S],
  [{ url: `https://shop.example/mcp?tenant=a&api_key=${S}` }, S],
  [{ bearer: S }, S],
  [{ headers: { 'Ocp-Apim-Subscription-Key': S } }, S],
])('%j holds a certain secret', (settings, secret) => {
  expect(redact(settings, secret)).toEqual({ redacted: expect.stringMatching(/^\[REDACTED:\w+\]$/), isCertain: true })
})

test.each([
  [env('SENTRY_DSN', `https://${S}@o1.ingest.example/42`), S],
  [env('MAPS_KEY', S), S],
  [env('DB_PASSWORD', 'shop_admin'), 'shop_admin'],
  [env('WEBHOOK', `https://hooks.example/services/T01/B02/${S}`), S],
  [args('mcp-remote', `https://mcp.example/s/${S}==/mcp`), `${S}==`],
  [{ url: 'https://mcp.example/0a1b2c3d-4e5f-6071-8293-a4b5c6d7e8f9/sse' }, '0a1b2c3d-4e5f-6071-8293-a4b5c6d7e8f9'],
  [{ headers: { Cookie: `theme=dark; session=${S}` } }, S],
  [{}, 'AKIAIOSFODNN7EXAMPLE'],
])('%j is redacted on a guess', (settings, secret) => {
  expect(redact(settings, secret)).toEqual({
    redacted: expect.stringMatching(/^\[REDACTED:[\w-]+\]$/),
    isCertain: false,
  })
})

test.each([
  env('JIRA_PROJECT_KEY', 'PLATFORM'),
  env('S3_KEY', 'reports/may.csv'),
  env('S3_KEY', 'reports/2026/may'),
  env('GOOGLE_APPLICATION_CREDENTIALS', '/home/ada/keys/shop-4711.json'),
  env('TOKEN_URL', 'https://login.example/oauth2/token'),
  env('SECRET_NAME', 'shop/production'),
  env('PWD', '/home/ada/shop'),
  env('BYPASS', 'all-the-checks'),
  args('--from', 'git+https://git.example/a/b@0a1b2c3d4e5f60718293a4b5c6d7e8f9'),
  { url: 'http://127.0.0.1:8080/@scope/streamable-http/v1/mcp?email=a@b.example' },
])('%j holds no secret', (settings) => {
  expect(secretsIn(settings)).toEqual([])
})

test('the user has the last word on a name', () => {
  const settings = { env: { MAPS_KEY: S, LICENCE: 'north-wind' }, args: ['--cache-token', S, `https://a.example/${S}`] }
  const isSecret = { MAPS_KEY: false, LICENCE: true, cache_token: false, url: false }
  expect(secretsIn(settings, isSecret)).toEqual([{ name: 'LICENCE', value: 'north-wind', isGuess: false }])
})
