# SPDX-License-Identifier: GPL-2.0-or-later
"""`prove`: what a patch changes in the scenarios, and which of its lines and checks matter."""
