// Makes sure that the tests of shells have bubblewrap. There is none on macOS, where they are skipped.
import { execa } from 'execa'
import which from 'which'

const asRoot = process.getuid?.() === 0 ? [] : ['sudo', '-n']
const isThere = () => process.platform !== 'linux' || which.sync('bwrap', { nothrow: true }) !== null

for (const install of ['apt-get update -qq && apt-get install -y -qq', 'dnf install -y', 'apk add']) {
  if (isThere()) break
  console.log(`No bubblewrap yet. Trying: ${install} bubblewrap`)
  const [command = '', ...args] = [...asRoot, 'sh', '-c', `${install} bubblewrap`]
  await execa(command, args, { reject: false, timeout: 300_000 })
}

if (!isThere()) {
  console.error('bubblewrap could not be installed. Install it, and run this again.')
  process.exitCode = 1
}
