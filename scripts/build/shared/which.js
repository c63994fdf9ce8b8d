export { default } from 'which'
