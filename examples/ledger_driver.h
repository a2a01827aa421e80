/* A driver for a ledger: a text file that only grows, whose path is the `source` option. Each line is one transaction,
 * "ACCOUNT BALANCE", with an account from 0 to 99; a balance of 0 closes the account. The open accounts are the table
 * ledger.accounts (id, balance). */
#ifndef LEDGER_DRIVER_H
#define LEDGER_DRIVER_H

#include <rowtap/driver.h>

extern const rowtap_driver ledger_driver;

#endif
