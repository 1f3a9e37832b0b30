"""The states along each reference path."""
