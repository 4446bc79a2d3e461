// SPDX-License-Identifier: GPL-2.0-only
/*
 * Builds a C program from a function test() and a library of source text, by copying only those
 * top-level definitions that test() and main() need. It is no C parser. It relies on kernel style,
 * where a definition starts in column 0, and all its other lines start with white space or a brace.
 *
 * It also drops lines under "#if USES(name)" where the program does not use that name, and unused
 * members of struct vcpu. A line that stays may use more names, so it repeats until none is new.
 */
#include <ctype.h>
#include <string.h>

#include "case/scratch.h"
#include "pmu/msr_names.h"
#include "pmu/nested_names.h"
#include "runner/reproduce/program.h"
#include "util/names.h"
#include "util/pool.h"

#define MACRO_NAME_WIDTH 28
/* In the library, the paragraph under this comment has the #include lines. */
#define INCLUDES_COMMENT "/* A reproducer starts with"
/* test() holds only pointers to these, so their definitions can follow it. */
#define OPAQUE_TYPES "struct vm,struct vcpu,struct saved_vcpu,struct vcpu_thread,struct vcpu_area,"

/* In the order in which they are written. */
enum kind {
	MACRO,
	TYPE_OR_VARIABLE,
	ASSEMBLY,
	FUNCTION,
	NR_KINDS
};

struct definition {
	const char *name;
	const char *comment, *code; /* the comment may be empty */
	enum kind kind;
	bool is_written;
};

struct definitions {
	struct definition **all;
	size_t count;
};

/* A search for what some code needs. */
struct search {
	struct definitions *library;
	bool only_to_declare;	   /* ignore the bodies of functions and of assembly */
	struct name_set names;	   /* every identifier that it has met */
	struct definitions needed; /* each comes after those that it needs */
};

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static bool is_in_identifier(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static const char *copy_span(const char *start, const char *end)
{
	return scratch_printf("%.*s", (int)(end - start), start);
}

/* Returns the identifier that ends just before the first of the characters @ends in @text. */
static const char *identifier_before(const char *text, const char *ends)
{
	const char *end = text + strcspn(text, ends), *start = end;

	while (start > text && is_in_identifier(start[-1]))
		start--;
	return copy_span(start, end);
}

static bool has_name(const struct name_set *names, const char *name)
{
	return name_set_find(names, name, &(size_t){ 0 });
}

/* An "#if" with no USES() is true, like an include guard, unless it is for the suite alone. */
static bool condition_holds(const char *line, const struct name_set *used)
{
	for (const char *uses = line; (uses = strstr(uses, "USES(")); uses++)
		if (has_name(used, identifier_before(uses, ")")))
			return true;
	return !strstr(line, "USES(") && !starts_with(line, "#ifndef IN_REPRODUCER");
}

static const char *drop_unused_lines(const char *text, const struct name_set *used)
{
	char *kept = scratch_alloc(strlen(text) + 1), *next = kept;
	uint32_t false_conditions = 0; /* a bit for each open "#if", the innermost lowest */
	bool in_struct_vcpu = false;

	for (const char *end; *text; text = end) {
		for (end = strchr(text, '\n') + 1; *text == '#' && end[-2] == '\\';)
			end = strchr(end, '\n') + 1;
		in_struct_vcpu &= *text == '\t';
		if (starts_with(text, "#if"))
			false_conditions = false_conditions << 1 |
					   !condition_holds(copy_span(text, end), used);
		else if (starts_with(text, "#else"))
			false_conditions ^= 1;
		else if (starts_with(text, "#endif"))
			false_conditions >>= 1;
		else if (!false_conditions && !starts_with(text, "/* clang-format") &&
			 !starts_with(text, "\t/* NOLINT") &&
			 (!in_struct_vcpu || has_name(used, identifier_before(text, ";[)"))))
			next = mempcpy(next, text, end - text);
		in_struct_vcpu |= starts_with(text, "struct vcpu {");
	}
	*next = '\0';
	return kept;
}

/* The result has no name if @code defines nothing, as with a prototype or an #include. */
static struct definition *new_definition(const char *comment, const char *code)
{
	struct definition *d = scratch_alloc(sizeof(*d));

	*d = (struct definition){ .comment = comment, .code = code, .kind = TYPE_OR_VARIABLE };
	if (starts_with(code, "#define ")) {
		d->kind = MACRO;
		d->name = identifier_before(code + strlen("#define "), "( \t\n");
	} else if (starts_with(code, "GUEST_")) {
		d->kind = ASSEMBLY;
		d->name = identifier_before(code, ",");
	} else if (strstr(code, "\n{\n")) {
		d->kind = FUNCTION;
		d->name = identifier_before(code, "(");
	} else if (starts_with(code, "struct ") && strstr(code, " {\n")) {
		d->name = copy_span(code, strstr(code, " {\n"));
	} else if (starts_with(code, "static ") || starts_with(code, "extern ")) {
		d->name = identifier_before(code, "[;");
	}
	return d;
}

static struct definitions split_library(const char *text)
{
	struct definitions library = { 0 };

	while (*(text += strspn(text, "\n"))) {
		const char *code = starts_with(text, "/*") ? strstr(text, "*/\n") + 3 : text;
		const char *end = strchr(code, '\n') + 1;

		while (*code != '\n' && *end && (strchr("\t {}", *end) || starts_with(end, "\n\t")))
			end = strchr(end, '\n') + 1;
		/* A comment above a group of macros is about them all, and is left behind. */
		if (starts_with(code, "#define") && starts_with(end, "#define"))
			text = code;
		pool_append(library.all, library.count,
			    new_definition(copy_span(text, code), copy_span(code, end)));
		text = end;
	}
	return library;
}

/* The library's last definition of a name wins. The suite's tables give MSRs and VMCS fields. */
static struct definition *find_definition(struct definitions *library, const char *name)
{
	uint64_t value;

	for (size_t i = library->count; i--;)
		if (library->all[i]->name && !strcmp(library->all[i]->name, name))
			return library->all[i];
	if (!isupper((unsigned char)*name) ||
	    (!msr_symbol_value(name, &value) && !nested_field_value(name, &value)))
		return NULL;
	pool_append(library->all, library->count,
		    new_definition("", scratch_printf("#define %s %#lx\n", name, value)));
	return library->all[library->count - 1];
}

static void search_code(struct search *search, const char *code, bool look_in_strings);

static void search_name(struct search *search, const char *name)
{
	struct definition *found;

	if (has_name(&search->names, name))
		return;
	name_set_add(&search->names, name);
	found = find_definition(search->library, name);
	if (!found)
		return;
	if (!search->only_to_declare)
		search_code(search, found->code, found->kind == ASSEMBLY);
	else if (found->kind == FUNCTION)
		search_code(search, copy_span(found->code, strstr(found->code, "\n{")), false);
	else if (found->kind != ASSEMBLY)
		search_code(search, found->code, false);
	pool_append(search->needed.all, search->needed.count, found);
}

/* Text in a string can name assembly, such as a label, but never a function or a macro. */
static bool is_reference(struct search *search, const char *name, bool in_string)
{
	const struct definition *found = in_string ? find_definition(search->library, name) : NULL;

	if (search->only_to_declare && starts_with(name, "struct "))
		return !strstr(OPAQUE_TYPES, TEXT("%s,", name));
	return !found || found->kind == ASSEMBLY;
}

static void search_code(struct search *search, const char *code, bool look_in_strings)
{
	bool in_string = false;

	for (const char *end; *code; code = end) {
		end = code + 1 + (in_string && *code == '\\');
		in_string ^= *code == '"';
		if (!in_string && starts_with(code, "/*")) {
			end = strstr(code, "*/");
		} else if (is_in_identifier(*code) && (!in_string || look_in_strings)) {
			end += starts_with(code, "struct ") ? strlen("struct") : 0;
			while (is_in_identifier(*end))
				end++;
			if (is_reference(search, copy_span(code, end), in_string))
				search_name(search, copy_span(code, end));
		}
	}
}

/* Returns @text up to @end, with each run of white space made one blank. */
static const char *squeeze(const char *text, const char *end)
{
	char *line = scratch_alloc(end - text + 1), *next = line;

	for (; text < end; text += strspn(text, " \t\n") ?: 1)
		*next++ = (char)(isspace((unsigned char)*text) ? ' ' : *text);
	*next = '\0';
	return line;
}

/* A function that the suite exports is static in a reproducer. */
static void put_signature(FILE *out, const struct definition *function, const char *end)
{
	const char *line = squeeze(function->code, strstr(function->code, "\n{"));
	bool stays = starts_with(line, "static ") || !strcmp(function->name, "main");

	put_wrapped(out, 0, stays ? line : scratch_printf("static %s", line), end);
}

static bool is_one_line(const struct definition *d)
{
	return !*d->comment && !strchr(d->code, '\n')[1];
}

/* A constant is a one-line macro that has no parameters. */
static bool is_constant(const struct definition *d)
{
	return d->kind == MACRO && is_one_line(d) &&
	       d->code[strlen("#define ") + strlen(d->name)] != '(';
}

static void put_definition(FILE *out, const struct definition *d)
{
	const char *line = squeeze(d->code, strchr(d->code, '\n'));

	if (!is_one_line(d))
		fprintf(out, "\n%s", d->comment);
	if (d->kind == FUNCTION)
		put_signature(out, d, strstr(d->code, "\n{"));
	else if (is_constant(d))
		fprintf(out, "#define %-*s%s\n", MACRO_NAME_WIDTH, d->name,
			line + strlen("#define ") + strlen(d->name));
	else if (d->kind == MACRO && is_one_line(d))
		fprintf(out, "%s\n", line);
	else
		fputs(d->code, out);
}

/* Constants come first, then other one-line definitions, then the rest with blank lines between. */
static void put_definitions(FILE *out, const struct definitions *list, enum kind kind)
{
	for (int pass = 0; pass < 3; pass++) {
		for (size_t i = 0; i < list->count; i++) {
			struct definition *d = list->all[i];

			if (d->kind != kind || d->is_written ||
			    pass != !is_constant(d) + !is_one_line(d))
				continue;
			d->is_written = true;
			put_definition(out, d);
		}
	}
}

/* Declares the labels of assembly, except those that @declared has met. */
static void put_labels(FILE *out, const struct definitions *list, const struct name_set *declared)
{
	const char *labels = "";

	for (size_t i = 0; i < list->count; i++)
		if (list->all[i]->kind == ASSEMBLY && !has_name(declared, list->all[i]->name))
			labels = scratch_printf("%s, %s[]", labels, list->all[i]->name);
	if (*labels)
		put_wrapped(out, 0, scratch_printf("extern const char%s", labels + 1), ";\n");
}

/* Before test() come only the declarations that it needs. */
static void put_all(FILE *out, const char *test, const char *text, const struct search *whole)
{
	struct search head = { whole->library, .only_to_declare = true };
	const char *includes = strchr(strstr(text, INCLUDES_COMMENT), '\n') + 1;

	fputs(copy_span(includes, strstr(includes, "\n\n") + 2), out);
	for (const char *arrow = test; (arrow = strstr(arrow + 1, "->"));)
		if (starts_with(identifier_before(copy_span(test, arrow), ""), "vcpu"))
			search_name(&head, "struct vcpu");
	search_code(&head, strchr(test, '{'), false);
	put_definitions(out, &head.needed, MACRO);
	fputc('\n', out);
	put_definitions(out, &head.needed, TYPE_OR_VARIABLE);
	put_labels(out, &head.needed, &(struct name_set){ 0 });
	for (size_t i = 0; i < head.needed.count; i++)
		if (head.needed.all[i]->kind == FUNCTION)
			put_signature(out, head.needed.all[i], ";\n");
	fprintf(out, "\n%s", test);

	for (enum kind kind = 0; kind < NR_KINDS; kind++) {
		/* Each kind but functions starts with one-line definitions. */
		if (kind != FUNCTION)
			fputc('\n', out);
		if (kind == ASSEMBLY)
			put_labels(out, &whole->needed, &head.names);
		put_definitions(out, &whole->needed, kind);
	}
	name_set_free(&head.names);
}

void put_program(FILE *out, const char *test, const char *library, const char *also_used)
{
	struct name_set used = { 0 };

	for (bool is_complete = false; !is_complete;) {
		const char *kept_test = drop_unused_lines(test, &used);
		const char *kept_library = drop_unused_lines(library, &used);
		struct definitions definitions = split_library(kept_library);
		struct search search = { &definitions, .only_to_declare = false };
		size_t count = used.count;

		search_code(&search, scratch_printf("%s %s main", also_used, kept_test), false);
		for (size_t i = 0; i < search.names.count; i++)
			name_set_add(&used, search.names.names[i]);
		is_complete = used.count == count;
		if (is_complete)
			put_all(out, kept_test, kept_library, &search);
		name_set_free(&search.names);
	}
	name_set_free(&used);
}
