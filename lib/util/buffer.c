// SPDX-License-Identifier: GPL-2.0-only
#include "util/buffer.h"

#include "util/exit_status.h"

FILE *buffer_open(struct buffer *buffer)
{
	buffer->file = open_memstream(&buffer->text, &buffer->length);
	if (!buffer->file)
		out_of_memory();
	return buffer->file;
}

char *buffer_close(struct buffer *buffer)
{
	if (fclose(buffer->file))
		out_of_memory();
	return buffer->text;
}
