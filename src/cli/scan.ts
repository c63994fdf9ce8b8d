import { readEnvironment } from '../experiment/dotenv.ts'
import { openFolder } from '../folder/open.ts'
import { describeLeak, scanFolder } from '../folder/scan.ts'
import { plural } from '../report/format.ts'
import { indent, type Outcome } from './outcome.ts'

export async function run(dir: string): Promise<Outcome> {
  const scan = await scanFolder(openFolder(dir), readEnvironment(process.cwd()))
  const { files, known, findings } = scan
  const sought = ['token-shaped strings', ...known].join(', ')
  const verdict =
    findings.length === 0
      ? 'No secret found.'
      : `Found in ${plural(findings.length, 'place')}. Revoke each before you share the folder:`
  return {
    text: [`Scanned ${plural(files, 'file')} for ${sought}.`, verdict, ...indent(findings.map(describeLeak))].join(
      '\n',
    ),
    json: scan,
    ok: findings.length === 0,
  }
}
