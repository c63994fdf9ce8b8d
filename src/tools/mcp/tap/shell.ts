import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { library } from '../../../system/libraries.ts'
import { shellWord } from '../../../system/text/escape.ts'

const CARRIER = 'TAP_CARRIED_'

/** The server's own PATH need not have these. */
const findProgram = (name: string): string => library('which').sync(name, { path: `/usr/bin:/bin:${process.env.PATH}` })

/**
 * The agent starts this in a stdio server's place, and it starts the server. A shell takes about 2 ms where Node takes
 * 90. Its arguments are the tap's id, how many variables are carried (see `carryOddNames`), and the server's folder and
 * command.
 *
 *     agent → cat → up   → tap → in  → server
 *     agent ← cat ← down ← tap ← out ← server        news: "started PID", "signalled", "exited CODE"
 */
function script(dir: string): string {
  const [mkfifo, cat, env] = ['mkfifo', 'cat', 'env'].map(findProgram).map(shellWord)
  return `tap_id=$1 tap_odd=$2 tap_pipe=${shellWord(dir)}/$$
[ "$3" = . ] || cd "$3" || exit
unset OLDPWD
shift 3
while [ "$tap_odd" -gt 0 ]; do
  eval "tap_carried=\\$${CARRIER}$tap_odd"
  unset "${CARRIER}$tap_odd"
  set -- ${env} "$tap_carried" "$@"
  tap_odd=$((tap_odd - 1))
done
${mkfifo} "$tap_pipe.up" "$tap_pipe.down" "$tap_pipe.in" "$tap_pipe.out" "$tap_pipe.news" || exit
echo "$tap_id $$" >>${shellWord(join(dir, 'door'))}
exec 3<&0 4<"$tap_pipe.in" 5>"$tap_pipe.out" 6>"$tap_pipe.up" 7<"$tap_pipe.down" 8>"$tap_pipe.news" </dev/null
exec "$@" <&4 >&5 3<&- 4<&- 5>&- 6>&- 7<&- 8>&- &
tap_server=$!
echo "started $tap_server" >&8
exec 4<&- 5>&- 2>/dev/null
${cat} <&3 >&6 3<&- 6>&- 7<&- 8>&- &
tap_up=$!
${cat} <&7 3<&- 6>&- 7<&- 8>&- &
tap_down=$!
exec 3<&- 6>&- 7<&- >/dev/null
trap '' PIPE
for tap_signal in INT TERM HUP; do
  trap "echo signalled >&8; kill -$tap_signal $tap_server" $tap_signal
done
while wait $tap_server; tap_code=$?; kill -0 $tap_server; do :; done
trap - INT TERM HUP
echo "exited $tap_code" >&8
wait $tap_down
kill -KILL $tap_up && wait $tap_up
exit $tap_code
`
}

/** Writes the script and makes the pipe on which its starts announce themselves. Returns the paths of both. */
export function installShell(dir: string): { scriptFile: string; door: string } {
  const [scriptFile, door] = [join(dir, 'start.sh'), join(dir, 'door')]
  writeFileSync(scriptFile, script(dir))
  execFileSync(findProgram('mkfifo'), [door])
  return { scriptFile, door }
}

/** A shell drops variables with names like `app.mode`, so those also travel under names that it keeps. */
export function carryOddNames(env: Record<string, string>): { env: Record<string, string>; count: number } {
  const odd = Object.entries(env).filter(([name]) => !/^[A-Za-z_]\w*$/.test(name))
  const carriers = odd.map(([name, value], index) => [`${CARRIER}${index + 1}`, `${name}=${value}`])
  return { env: { ...env, ...Object.fromEntries(carriers) }, count: odd.length }
}
