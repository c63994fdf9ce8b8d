import { readEnvironment } from '../../load/dotenv.ts'
import { openFolder } from '../../store/open.ts'
import { plural } from '../../system/text/format.ts'
import { indent, type Printout } from '../printout.ts'
import { describeLeak, scanFolder } from './scan.ts'

export async function run(dir: string): Promise<Printout> {
  const scan = await scanFolder(openFolder(dir), readEnvironment(process.cwd()))
  const { files, known, findings } = scan
  const sought = ['token-shaped strings', 'private keys', ...known].join(', ')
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
