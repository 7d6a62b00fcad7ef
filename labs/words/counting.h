#pragma once

// Every pointer is a device pointer. Spaces and newlines separate words, which may be of any length.
// The work goes on the default stream, and a CUDA error is thrown as a std::runtime_error.

/// Sets pos[i] to the 1-based place of text[i] in its word, or to 0 at a separator.
void CountPosition(const char* text, int* pos, int text_size);

/// Writes the index of each word's first letter to `head`, in order, and returns how many there are.
int ExtractHead(const int* pos, int* head, int text_size);

/// Swaps letters 1 and 2, 3 and 4, ... of each word, in place. An odd last letter stays.
void Part3(char* text, int* pos, int* head, int text_size, int n_head);
