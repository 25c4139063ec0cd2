"""Text to Universal Dependencies trees and vectors, in one encoder pass."""
