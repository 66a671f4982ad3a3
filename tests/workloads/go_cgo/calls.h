/* The C side of main.go. */
#pragma once

void c_spin(void);
void c_nothing(void);
void c_calls_back(void);
