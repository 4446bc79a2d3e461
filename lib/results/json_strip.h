/* SPDX-License-Identifier: GPL-2.0-only */
/* Most of a result is measurements, which a report on thousands of hosts has no time to parse. */
#ifndef VPMU_JSON_STRIP_H
#define VPMU_JSON_STRIP_H

/*
 * A copy of @json without the cases' "measurements" and "allowances", where they are spelt as
 * case_write_json() spells them. In a file that was reformatted they stay, which only costs time.
 */
char *json_strip_measurements(const char *json);

#endif
