/** A further message of the user's, in the same conversation. */
export interface FollowUp {
  say: string
  /** It is sent only if the agent's last answer matches this pattern. */
  when?: string | RegExp
}
