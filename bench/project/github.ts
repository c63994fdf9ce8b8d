export { default } from 'vitest-trials/experiments/github'
