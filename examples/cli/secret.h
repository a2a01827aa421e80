/* Overwrites passwords with asterisks, in place. */
#ifndef CLI_SECRET_H
#define CLI_SECRET_H

/* One word of the command line: a URI's password, and all that follows "password=". */
void secret_mask_argument(char *word);

/* Running text: the same, within any URI that it quotes, as it may when a SOURCE was typed in the wrong place. */
void secret_mask_message(char *text);

#endif
